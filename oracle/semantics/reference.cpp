#include "oracle/semantics/reference.h"

#include <deque>
#include <map>
#include <vector>

#include "ir/text/print.h"
#include "oracle/semantics/expr_graph.h"
#include "oracle/semantics/flushing.h"
#include "oracle/semantics/reduction.h"
#include "support/choices.h"
#include "support/error.h"

namespace tilesmith::oracle {
namespace {

using Slot = ExprGraph::Slot;

struct OutOfWork {};

struct Work {
  int64_t done = 0;
  int64_t limit = INT64_MAX;
  std::optional<Hazards> hazards;  ///< Set while they are collected.
};

constexpr Integer undecided{.decided = false};

/// The elements of one tensor. It reads only earlier tensors, or steps of its own that it has
/// remembered, so it is never entered twice.
class Elements {
 public:
  Elements(const Tensor& tensor, const Arrays& inputs, std::deque<Elements>& all, Work& work,
           const Latitude& latitude);

  TensorName name() const { return tensor_.name; }
  const Tensor& tensor() const { return tensor_; }
  Expected compute(int64_t offset);
  /// Likewise, but remembers.
  Expected at(int64_t offset);

 private:
  struct Remembered {
    int64_t offset = -1;
    Expected value;
  };

  Expected scanned(int64_t offset);
  int64_t row_length() const {
    return element_count(std::span(tensor_.shape).subspan(step_axis(*tensor_.definition)));
  }
  template <class Reduction, class Term>
  Expected reduce(Reduction reduction, Term term);
  void set(Slot variable, int64_t value);

  Integer integer(Slot slot) {
    if (graph_.claim(slot)) integers_[slot] = compute_integer(graph_[slot]);
    return integers_[slot];
  }
  const Enclosure& real(Slot slot) {
    if (graph_.claim(slot)) {
      const ExprGraph::Node& node = graph_[slot];
      reals_[slot] = compute_real(node);
      if (is_loose_) reals_[slot] = loosened(latitude_, node.op, node.type, reals_[slot]);
      if (work_.hazards) work_.hazards->of_result(node.op, reals_[slot]);
    }
    return reals_[slot];
  }
  Integer compute_integer(const ExprGraph::Node& node);
  Integer compare_reals(const ExprGraph::Node& node);
  Enclosure compute_real(const ExprGraph::Node& node);
  std::optional<Expected> load(const ExprGraph::Node& node);
  void reject(const ExprGraph::Node& node, std::string_view fault) const;

  const Tensor& tensor_;
  Latitude latitude_;
  bool is_loose_ = latitude_ != Latitude{.adds_in_blocks = latitude_.adds_in_blocks};
  int64_t depth_ = INT64_MAX;  ///< Of a sum.
  bool sum_flushes_ = latitude_.flushes;
  const Array* given_ = nullptr;
  std::deque<Elements>& all_;
  Work& work_;
  ExprGraph graph_;
  std::vector<Slot> axes_;
  std::vector<Slot> reduction_axes_;
  Slot root_ = 0;
  std::vector<Integer> integers_;
  std::vector<Enclosure> reals_;
  std::vector<Remembered> remembered_;
  /// Of a scan: for each value of the axes before its step, the elements so far, in order.
  std::map<int64_t, std::vector<Expected>> rows_;
  /// Whether this element has a `select` of which both sides had to be evaluated.
  bool speculated_ = false;
};

Elements::Elements(const Tensor& tensor, const Arrays& inputs, std::deque<Elements>& all,
                   Work& work, const Latitude& latitude)
    : tensor_(tensor),
      latitude_(latitude),
      all_(all),
      work_(work),
      graph_(
          [&all, &tensor](Expr load) {
            if (load.tensor() == tensor.name) return static_cast<uint32_t>(all.size());
            const auto found = std::ranges::find(all, load.tensor(), &Elements::name);
            invariant(found != all.end(), "a definition reads a tensor that is not before it");
            return static_cast<uint32_t>(found - all.begin());
          },
          /*memory_changes=*/false) {
  if (!tensor.definition) {
    given_ = &inputs.at(tensor.name.str());
    return;
  }
  for (const Axis& axis : tensor.definition->axes) axes_.push_back(graph_.bind(axis.var));
  for (const Axis& axis : tensor.definition->reduction_axes) {
    reduction_axes_.push_back(graph_.bind(axis.var));
  }
  depth_ = depth_of(latitude, *tensor.definition);
  const auto tensor_named = [&](TensorName name) -> const Tensor& {
    return name == tensor.name ? tensor : std::ranges::find(all, name, &Elements::name)->tensor();
  };
  if (tensor.definition->reducer == Reducer::Sum)
    sum_flushes_ |= multiplies_flushed_factors(tensor.definition->value, tensor_named);
  root_ = graph_.add(tensor.definition->value);
  integers_.resize(graph_.size());
  reals_.resize(graph_.size());
}

void Elements::set(Slot variable, int64_t value) {
  integers_[variable].value = value;
  graph_.changed(variable);
}

Expected Elements::at(int64_t offset) {
  if (given_ != nullptr) return compute(offset);
  if (tensor_.definition->step) return scanned(offset);
  // Beyond this many, elements share places, and one that was pushed out is computed again.
  constexpr int64_t capacity = 1 << 20;
  if (remembered_.empty()) remembered_.resize(std::min(element_count(tensor_.shape), capacity));
  Remembered& place = remembered_[offset < capacity ? offset : mix(0, offset) % capacity];
  if (place.offset != offset) place = {.offset = offset, .value = compute(offset)};
  return place.value;
}

Expected Elements::scanned(int64_t offset) {
  const int64_t length = row_length();
  std::vector<Expected>& row = rows_[offset / length];
  const int64_t start = offset - (offset % length);
  while (start + std::ssize(row) <= offset) row.push_back(compute(start + std::ssize(row)));
  return row[offset - start];
}

Expected Elements::compute(int64_t offset) {
  if (given_ != nullptr) {
    if (is_float(tensor_.type)) return Enclosure::of(given_->float_at(offset));
    return Integer{.value = given_->int_at(offset)};
  }
  if (++work_.done > work_.limit) throw OutOfWork{};
  speculated_ = false;
  for (size_t axis = axes_.size(); axis-- > 0; offset /= tensor_.shape[axis]) {
    set(axes_[axis], offset % tensor_.shape[axis]);
  }

  const std::optional<Reducer> reducer = tensor_.definition->reducer;
  const Type type = graph_[root_].type;
  if (!is_float(type)) {
    if (!reducer) return integer(root_);
    return reduce(IntegerReduction(*reducer, type), &Elements::integer);
  }
  if (!reducer) return real(root_);
  const Type accumulator = accumulator_of(latitude_, type);
  if (reducer == Reducer::Sum) {
    const int64_t work_before = work_.done;
    const auto sum =
        std::get<Enclosure>(reduce(FloatSum(type, accumulator, depth_), &Elements::real));
    return loosened_sum({.flushes = sum_flushes_}, type, work_.done - work_before, sum);
  }
  if (reducer == Reducer::Prod) return reduce(FloatProduct(type, accumulator), &Elements::real);
  if (finds_index(*reducer)) return reduce(FloatSearch(*reducer, type), &Elements::real);
  return reduce(FloatExtreme(*reducer, type), &Elements::real);
}

template <class Reduction, class Term>
Expected Elements::reduce(Reduction reduction, Term term) {
  const std::vector<Axis>& axes = tensor_.definition->reduction_axes;
  if (std::ranges::find(axes, 0, &Axis::extent) != axes.end()) return reduction.result();
  for (size_t moved = 0;; ++moved) {
    for (; moved < axes.size(); ++moved) set(reduction_axes_[moved], 0);
    if (++work_.done > work_.limit) throw OutOfWork{};
    const auto& next = (this->*term)(root_);
    if constexpr (std::is_same_v<Reduction, IntegerReduction>) {
      if (work_.hazards)
        work_.hazards->of_integers(reduction.op(), graph_[root_].type, reduction.result(), next);
    }
    reduction.add(next);
    do {
      if (moved-- == 0) return reduction.result();
    } while (integers_[reduction_axes_[moved]].value + 1 == axes[moved].extent);
    set(reduction_axes_[moved], integers_[reduction_axes_[moved]].value + 1);
  }
}

void Elements::reject(const ExprGraph::Node& node, std::string_view fault) const {
  // A side of an undecided `select` may be one that its condition in fact guards.
  if (speculated_) return;
  internal_error(name().str() + " was found valid, but " + to_string(node.source) + " " +
                 std::string(fault));
}

std::optional<Expected> Elements::load(const ExprGraph::Node& node) {
  Elements& source = all_[node.first];
  const int64_t* extent = source.tensor_.shape.data();
  int64_t offset = 0;
  for (const Slot slot : graph_.operands(node)) {
    const Integer index = integer(slot);
    if (!index.decided) return std::nullopt;
    if (index.value < 0 || index.value >= *extent) {
      reject(node, "is out of bounds");
      return std::nullopt;
    }
    offset = (offset * *extent++) + index.value;
  }
  if (&source != this) return source.at(offset);
  // A side of an undecided `select` may be guarded from a step that has not come yet.
  const int64_t length = row_length();
  const std::vector<Expected>& row = rows_[offset / length];
  if (offset % length < std::ssize(row)) return row[offset % length];
  reject(node, "reads a step that is not an earlier one");
  return std::nullopt;
}

Integer Elements::compute_integer(const ExprGraph::Node& node) {
  switch (node.op) {
    case Op::Const: return {.value = node.source.int_value()};
    case Op::Load: return std::get<Integer>(load(node).value_or(undecided));
    case Op::Select: {
      const Integer condition = integer(node.first);
      const Slot otherwise = graph_.operands(node)[2];
      if (condition.decided) return integer(condition.value != 0 ? node.second : otherwise);
      speculated_ = true;
      const Integer a = integer(node.second);
      const Integer b = integer(otherwise);
      return {.value = a.value, .decided = a.decided && b.decided && a.value == b.value};
    }
    case Op::Cast: {
      if (is_float(node.operand_type)) {
        if (work_.hazards) work_.hazards->of_cast(node.type, real(node.first));
        return convert_to_integer(node.type, real(node.first));
      }
      const Integer x = integer(node.first);
      if (work_.hazards) work_.hazards->of_cast(node.operand_type, node.type, x);
      return {.value = integer_to_integer(node.operand_type, node.type, x.value),
              .decided = x.decided};
    }
    default: break;
  }
  if (is_float(node.operand_type)) return compare_reals(node);

  const Integer a = integer(node.first);
  const Integer b = integer(node.second);
  if (work_.hazards) work_.hazards->of_integers(node.op, node.operand_type, a, b);
  if (!a.decided || !b.decided) {
    const Integer known = a.decided ? a : b;
    const bool absorbs = (node.op == Op::Or && known.value == 1) ||
                         ((node.op == Op::And || node.op == Op::Mul) && known.value == 0);
    return absorbs ? known : undecided;
  }
  if (const auto result = integer_operation(node.op, node.operand_type, a.value, b.value)) {
    return {.value = *result};
  }
  reject(node, "overflows or divides by zero");
  return undecided;
}

Integer Elements::compare_reals(const ExprGraph::Node& node) {
  const Enclosure& a = real(node.first);
  // Whichever number was picked, it equals itself: `x != x` tests for NaN.
  if (node.first == node.second && !a.nan)
    return {.value = float_comparison(node.op, 0, 0) ? 1 : 0};
  return decide(node.op, a, real(node.second));
}

Enclosure Elements::compute_real(const ExprGraph::Node& node) {
  switch (node.op) {
    case Op::Const: return Enclosure::of(node.source.float_value());
    case Op::Load: return std::get<Enclosure>(load(node).value_or(Enclosure::anything()));
    case Op::Select: {
      const Integer condition = integer(node.first);
      const Slot otherwise = graph_.operands(node)[2];
      if (condition.decided) return real(condition.value != 0 ? node.second : otherwise);
      speculated_ = true;
      const Enclosure& a = real(node.second);
      const Enclosure& b = real(otherwise);
      Enclosure both = hull(a, b);
      // Sides that meet, as those of a leaky ReLU do, make one range and no jump.
      both.on_edge |= a.high < b.low || b.high < a.low;
      return both;
    }
    case Op::Cast:
      if (node.operand_type == node.type) return real(node.first);
      if (is_float(node.operand_type)) return rounded(node.type, real(node.first));
      return convert(node.operand_type, node.type, integer(node.first));
    default: break;
  }
  const Enclosure& a = real(node.first);
  if (node.operand_count == 1) return enclose(node.op, node.type, a);
  if (node.op == Op::Fma) {
    const Enclosure& c = real(graph_.operands(node)[2]);
    const Enclosure once = enclose_fma(node.type, a, real(node.second), c);
    if (!latitude_.is_foreign) return once;
    const Enclosure product = enclose(Op::Mul, node.type, a, real(node.second));
    return hull(once, enclose(Op::Add, node.type, product, c));
  }
  if (node.op == Op::Mul && node.first == node.second) {
    // A square is not negative, even where the range of its root has both signs.
    const Enclosure size = enclose(Op::Abs, node.type, a);
    return enclose(Op::Mul, node.type, size, size);
  }
  return enclose(node.op, node.type, a, real(node.second));
}

}  // namespace

int64_t iteration_count(const Workload& workload) {
  double total = 0;
  for (const Tensor& tensor : workload.tensors) {
    if (!tensor.definition) continue;
    double terms = 1;
    for (const Axis& axis : tensor.definition->reduction_axes) {
      terms = std::min(terms * static_cast<double>(axis.extent), 0x1p63);
    }
    total += static_cast<double>(element_count(tensor.shape)) * std::max(terms, 1.0);
  }
  return float_to_integer(Type::I64, total);
}

struct Reference::State {
  const Arrays& inputs;
  Latitude latitude;
  Work work = {};
  std::deque<Elements> tensors = {};
};

Reference::Reference(const Workload& workload, const Arrays& inputs, const Latitude& latitude)
    : state_(std::make_unique<State>(inputs, latitude)) {
  for (const Tensor& tensor : workload.tensors) add(tensor);
}

void Reference::add(const Tensor& tensor) {
  state_->tensors.emplace_back(tensor, state_->inputs, state_->tensors, state_->work,
                               state_->latitude);
}

Reference::Reference(Reference&&) noexcept = default;
Reference::~Reference() = default;

std::optional<Expected> Reference::element(TensorName tensor, int64_t offset, int64_t work_limit) {
  state_->work.limit = work_limit;
  try {
    Elements& elements = *std::ranges::find(state_->tensors, tensor, &Elements::name);
    const std::optional<Definition>& definition = elements.tensor().definition;
    return definition && definition->step ? elements.at(offset) : elements.compute(offset);
  } catch (const OutOfWork&) {
    return std::nullopt;
  }
}

std::set<Hazard> Reference::hazards() && {
  Hazards& hazards = state_->work.hazards.emplace();
  for (Elements& elements : state_->tensors) {
    const Tensor& tensor = elements.tensor();
    if (!tensor.definition) continue;
    for (int64_t offset = 0; offset < element_count(tensor.shape); ++offset) {
      const Expected value = elements.at(offset);
      if (tensor.definition->reducer && is_float(tensor.type))
        hazards.of_result(Op::Add, std::get<Enclosure>(value));
    }
  }
  return hazards.met;
}

int64_t Reference::work() const {
  return state_->work.done;
}

}  // namespace tilesmith::oracle
