#include "arith/validate.h"

#include <fmt/core.h>

#include "arith/bounds/bounds.h"
#include "arith/bounds/open_bounds.h"
#include "arith/enumerate.h"
#include "arith/evaluate.h"
#include "arith/simplify/simplify.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "support/choices.h"
#include "support/error.h"

namespace tilesmith {
namespace {

using arith::Context;
using arith::Range;

/// Points to try in a domain that is too large to enumerate, only to word the error better.
constexpr int sample_count = 4096;

std::string abridged(Expr e) {
  constexpr size_t max_length = 120;
  const std::string text = to_string(e);
  return text.size() <= max_length ? text : text.substr(0, max_length) + "...";
}

/// Wherever an axis has a value, its length `max(x, 0)` is `x`.
Expr unclamped(Expr length) {
  if (!length || length.op() != Op::Max) return length;
  return length[1].is(0) ? length[0] : length[0].is(0) ? length[1] : length;
}

/// Something that must hold wherever a node is evaluated.
struct Requirement {
  Expr node;
  Expr condition;
  std::string violation;  ///< Completes "`node` ...".
  std::string hint;
};

/// Checks each node by analysis, and by enumeration where analysis cannot tell.
class Validator {
 public:
  Validator(const Workload* workload, std::span<const Variable> variables,
            const Positions& positions, Position fallback)
      : workload_(workload), variables_(variables), positions_(positions), fallback_(fallback) {}

  /// `axes` are those of the variables that may be open.
  void check(Expr root, std::span<const Axis> axes = {}) {
    axes_.assign(axes.begin(), axes.end());
    for (Axis& axis : axes_) axis.open = unclamped(axis.open);
    analyzer_ = knowing(variables_);
    knows_lengths_ = open_shape_of(axes).empty();
    walk(analyzer_.context(), root);
    // Schedules may work out an index anywhere within capacity, but read only within the lengths.
    if (knows_lengths_) return;
    for (const Axis& axis : axes_) {
      if (axis.open) guards_.push_back(lt(axis.var, axis.open));
    }
    analyzer_ = within_lengths(Analyzer(), axes_);
    knows_lengths_ = true;
    walk(analyzer_.context(), root);
  }

  /// That a scan reads itself only where it has been.
  void hold_to_earlier_steps(const Tensor& scan) { scan_ = &scan; }

  void check_length(Expr length) const {
    if (!is_at_most(analyzer_, length.arena().index(0), length))
      enumerate({length, ge(length, 0), "is negative", "an extent can be max(..., 0)"});
  }

 private:
  void walk(Context& context, Expr root) {
    if (context.unreachable) return;
    arith::ExprMap<bool> done;
    std::vector<std::pair<Expr, size_t>> path = {{root, 0}};
    while (!path.empty()) {
      const Expr e = path.back().first;
      const size_t next = path.back().second++;
      if (next == e.operands().size()) {
        check_node(context, e);
        done.set(e, true);
        path.pop_back();
      } else if (e.op() == Op::Select && next > 0) {
        guards_.push_back(next == 1 ? e[0] : negation(e[0]));
        walk(context.assuming(guards_.back(), arith::Memory::Fixed), e[next]);
        guards_.pop_back();
      } else if (done.find(e[next]) == nullptr) {
        path.emplace_back(e[next], 0);
      }
    }
  }

  static bool proves(Context& context, Expr condition) {
    return range_of(context, condition).is(1) || simplify(context, condition).is(1);
  }

  void check_node(Context& context, Expr e) {
    if (e.op() == Op::Load) return knows_lengths_ ? check_load(context, e) : void();
    // A select cannot fail itself, and bounding each of a chain would be quadratic.
    if (e.type() != Type::Index || e.op() == Op::Select || summarize(context, e).is_safe) return;
    if (is_integer_division(e.op())) {
      if (!proves(context, ne(e[1], 0))) {
        enumerate({e, ne(e[1], 0), "divides by zero", "guard the division with select(...)"});
      }
      const bool may_overflow =
          range_of(context, e[0]).contains(INT64_MIN) && range_of(context, e[1]).contains(-1);
      if (!may_overflow) return;
    } else if (arith::is_linear(e)) {
      if (Range::of(Type::Index).contains(range_of(context, arith::Sum(e)))) return;
    }
    enumerate({e, eq(e, e), "overflows 64 bits", ""});
  }

  void check_step(Context& context, Expr load) const {
    const Definition& scan = *scan_->definition;
    const size_t step = step_axis(scan);
    for (size_t axis = 0; axis < step; ++axis) {
      if (load[axis] == scan.axes[axis].var) continue;
      fail({.node = load,
            .hint =
                fmt::format("declare {} after {}", scan.axes[axis].var.name(), scan.step.name())},
           fmt::format("{} must keep the index {}, whose axis comes before the scan's",
                       abridged(load), scan.axes[axis].var.name()));
    }
    if (!proves(context, lt(load[step], scan.step)))
      enumerate({load, lt(load[step], scan.step), "reads a step that is not an earlier one", ""});
  }

  void check_load(Context& context, Expr load) {
    if (scan_ != nullptr && load.tensor() == scan_->name) check_step(context, load);
    const std::vector<Expr> lengths = lengths_of(load.arena(), (*workload_)[load.tensor()]);
    for (size_t i = 0; i < lengths.size(); ++i) {
      const Expr index = load[i];
      const Expr length = lengths[i];
      if (length.is_const() && Range{0, length.int_value() - 1}.contains(range_of(context, index)))
        continue;
      const bool is_open = length.has_sizes() || !open_shape_of(axes_).empty();
      if ((proves(context, ge(index, 0)) ||
           (is_open &&
            is_at_most(analyzer_, load.arena().index(0), least(analyzer_, index, axes_)))) &&
          (proves(context, lt(index, length)) ||
           (is_open && is_at_most(analyzer_, greatest(analyzer_, index, axes_), length - 1))))
        continue;
      enumerate(
          {load, both(ge(index, 0), lt(index, length)),
           fmt::format("reads out of bounds (dimension {} has extent {})", i, to_string(length)),
           "guard the read with select(...), or clamp its index with min and max"});
    }
  }

  /// Throws unless the requirement holds at every point.
  void enumerate(const Requirement& requirement) const {
    if (!is_index_arithmetic(requirement.condition))
      cannot_prove(requirement, "it depends on data");
    Arena& arena = requirement.node.arena();
    std::vector<Expr> guards;
    for (const Expr guard : guards_) {
      std::ranges::copy_if(conjuncts(guard), std::back_inserter(guards), is_index_arithmetic);
    }

    // Axes start from 0, so each variable is shifted by its least value.
    const Expr everything = both(all_of(arena, guards), requirement.condition);
    std::vector<Axis> axes;
    std::vector<int64_t> origin;
    Substitution shifts;
    Sizes sizes;
    collect_sizes(everything, sizes);
    std::vector<Variable> unknowns(variables_.begin(), variables_.end());
    for (const auto& [name, size] : sizes) unknowns.push_back({size, {size.least(), size.most()}});
    for (const auto& [var, range] : unknowns) {
      if (!contains(everything, var)) continue;
      const arith::Wide extent = arith::Wide{range.max} - range.min + 1;
      axes.push_back({var, static_cast<int64_t>(std::min<arith::Wide>(extent, INT64_MAX))});
      origin.push_back(range.min);
      shifts[var] = var + range.min;
    }
    arith::Evaluator evaluator(axes, substitute(guards, shifts),
                               {{substitute(requirement.condition, shifts)}});
    const auto holds = [&] { return evaluator.value(0) == 1; };
    if (can_enumerate(axes) ? evaluator.sweep(holds) : sample(axes, evaluator, holds)) {
      if (can_enumerate(axes)) return;
      cannot_prove(requirement, "there are too many points to try");
    }

    std::string point;
    for (size_t i = 0; i < axes.size(); ++i) {
      point += fmt::format("{} {} = {}", i == 0 ? " at" : ",", axes[i].var.name(),
                           evaluator.point()[i] + origin[i]);
    }
    fail(requirement,
         fmt::format("{} {}{}", abridged(requirement.node), requirement.violation, point));
  }

  static bool sample(std::span<const Axis> axes, arith::Evaluator& evaluator,
                     const std::function<bool()>& holds) {
    Choices choices(0);
    std::vector<int64_t> point(axes.size());
    for (int tried = 0; tried < sample_count; ++tried) {
      for (size_t i = 0; i < axes.size(); ++i) {
        const int64_t last = axes[i].extent - 1;
        point[i] = choices.pick({int64_t{0}, last, choices.between(0, last)});
      }
      if (evaluator.move_to(point) && !holds()) return false;
    }
    return true;
  }

  [[noreturn]] void cannot_prove(const Requirement& requirement, std::string_view why) const {
    fail(requirement, fmt::format("cannot rule out that {} {}: {}", abridged(requirement.node),
                                  requirement.violation, why));
  }

  [[noreturn]] void fail(const Requirement& requirement, const std::string& message) const {
    const auto found = positions_.find(requirement.node);
    throw InputError(message, found == positions_.end() ? fallback_ : found->second,
                     requirement.hint);
  }

  const Workload* workload_;
  std::span<const Variable> variables_;
  const Positions& positions_;
  Position fallback_;
  const Tensor* scan_ = nullptr;
  Analyzer analyzer_;
  std::vector<Axis> axes_;
  bool knows_lengths_ = true;
  std::vector<Expr> guards_;
};

}  // namespace

void validate(const Workload& workload) {
  for (const Tensor& tensor : workload.tensors) {
    std::vector<Axis> axes;
    if (tensor.definition) {
      axes = tensor.definition->axes;
      std::ranges::copy(tensor.definition->reduction_axes, std::back_inserter(axes));
    }
    for (const Expr length : tensor.definition ? open_shape_of(axes) : tensor.open_shape)
      Validator(&workload, {}, tensor.positions, tensor.position).check_length(length);
    if (!tensor.definition) continue;
    std::vector<Variable> variables;
    variables.reserve(axes.size());
    for (const Axis& axis : axes) variables.push_back({axis.var, {0, axis.extent - 1}});
    Validator validator(&workload, variables, tensor.positions, tensor.position);
    if (tensor.definition->step) validator.hold_to_earlier_steps(tensor);
    validator.check(tensor.definition->value, axes);
  }
}

void validate(Expr e, std::span<const Variable> variables, const Positions& positions) {
  invariant(!e.reads_memory(), "a load needs a workload to be checked against");
  Validator(nullptr, variables, positions, {}).check(e);
}

}  // namespace tilesmith
