#include "oracle/lanes/idioms.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "arith/analyzer.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "lower/walk.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {
namespace {

Expr folded(Expr root) {
  return transform(root, [](Expr e) {
    const auto is_number = [](Expr operand) {
      return operand.is_const() && !is_float(operand.type());
    };
    const std::span<const Expr> operands = e.operands();
    if (e.op() <= Op::Cast || e.op() >= Op::Select || !std::ranges::all_of(operands, is_number))
      return e;
    const auto value =
        integer_operation(e.op(), e[0].type(), e[0].int_value(), operands.back().int_value());
    return value ? e.arena().integer(e.type(), *value) : e;
  });
}

/// Only a guess, which decides what is quick and never what is right.
Interval likely_range(Expr e) {
  Substitution zeros;
  for (const Expr var : variables_in(e)) zeros.emplace(var, var.arena().number(var.type(), 0));
  return Analyzer().bounds(as_type(Type::Index, substitute(e, zeros)));
}

bool has_few_values(Expr chooser) {
  constexpr int64_t most = 256;
  const Interval range = likely_range(chooser);
  return range.min >= -most && range.max <= most;
}

/// A remainder, or a clamp on both sides. However many values it has, they are about those of an
/// axis.
bool is_fitted_to_an_axis(Expr chooser) {
  const Op op = without_correction(chooser).op();
  if (op != Op::Min && op != Op::Max)
    return op == Op::FloorMod || op == Op::TruncMod || op == Op::EucMod;
  return std::ranges::any_of(chooser.operands(), [&](Expr operand) {
    while (operand.op() == Op::Cast) operand = operand[0];
    return operand.op() == (op == Op::Min ? Op::Max : Op::Min);
  });
}

class ChooserSearch {
 public:
  std::vector<Expr> found;

  void enter(Expr part) {
    if (knowledge_.is_known(part) || !seen_.insert(part).second) return;
    const Expr meant = without_correction(part);
    if (!is_arithmetic(meant)) return found.push_back(part);
    for (const Expr operand : meant.operands()) enter(operand);
  }

 private:
  bool is_arithmetic(Expr e) {
    // These may be what makes the values few.
    if (is_integer_division(e.op()) || e.op() == Op::Abs || e.op() == Op::Min ||
        e.op() == Op::Max) {
      const auto is_narrow = [&](Expr operand) {
        return std::ranges::all_of(choosers_in(operand), [&](Expr chooser) {
          return has_few_values(chooser) ||
                 (is_integer_division(e.op()) && is_fitted_to_an_axis(chooser));
        });
      };
      const Interval range = likely_range(e);
      return range.min < range.max && std::ranges::all_of(e.operands(), is_narrow);
    }
    switch (e.op()) {
      case Op::Neg:
      case Op::Add:
      case Op::Sub:
      case Op::Mul: return true;
      case Op::Cast: return is_integer(e.type()) && !is_float(e[0].type());
      case Op::Select: return knowledge_.is_known(e[0]);
      default: return false;
    }
  }

  Knowledge knowledge_;
  std::unordered_set<Expr> seen_;
};

}  // namespace

Expr without_correction(Expr e) {
  const bool is_quotient = e.op() == Op::Sub;
  if ((!is_quotient && e.op() != Op::Add) || e[1].op() != Op::Select ||
      e[0].op() != (is_quotient ? Op::TruncDiv : Op::TruncMod)) {
    return e;
  }
  const Expr x = e[0][0];
  const Expr y = e[0][1];
  const Expr remainder = binary(Op::TruncMod, x, y);
  const Expr signs_differ = either(make(Op::And, {lt(remainder, 0), gt(y, 0)}),
                                   make(Op::And, {gt(remainder, 0), lt(y, 0)}));
  const Expr correction = folded(e[1]);
  if (correction ==
      folded(select(signs_differ, is_quotient ? e.arena().number(e.type(), 1) : y, 0)))
    return binary(is_quotient ? Op::FloorDiv : Op::FloorMod, x, y);
  if (correction ==
      folded(select(lt(remainder, 0), is_quotient ? max(min(y, 1), -1) : make(Op::Abs, {y}), 0)))
    return binary(is_quotient ? Op::EucDiv : Op::EucMod, x, y);
  return e;
}

Expr neutral_term(Arena& arena, Op op, Type type) {
  if (op == Op::Add || op == Op::Mul) return arena.number(type, op == Op::Mul ? 1 : 0);
  if (is_float(type)) return arena.floating(type, op == Op::Min ? infinity : -infinity);
  return arena.integer(type, op == Op::Min ? greatest(type) : least(type));
}

Expr SearchStep::new_index() const {
  const Expr is_earlier = lt(index, best_index);
  Expr wins =
      either(op == Op::Max ? gt(term, best) : lt(term, best), both(eq(term, best), is_earlier));
  if (is_float(term.type()))
    wins = select(ne(best, best), both(ne(term, term), is_earlier), either(ne(term, term), wins));
  return select(wins, index, best_index);
}

std::optional<SearchStep> search_step_in(Expr value) {
  if (value.op() != Op::Select || value.type() != Type::I64) return std::nullopt;
  Expr wins = value[0];
  if (wins.op() == Op::Select && wins[2].op() == Op::Or) wins = wins[2][1];
  if (wins.op() != Op::Or || (wins[0].op() != Op::Gt && wins[0].op() != Op::Lt))
    return std::nullopt;
  const SearchStep step = {wins[0].op() == Op::Gt ? Op::Max : Op::Min, value[2], wins[0][1],
                           value[1], wins[0][0]};
  return step.new_index() == value ? std::optional(step) : std::nullopt;
}

std::map<TensorName, TensorName> staged_tensors(const Kernel& kernel) {
  std::set<TensorName> in_registers;
  std::map<TensorName, TensorName> staged;
  for (const Block* block : {&kernel.setup, &kernel.body}) {
    for_each_statement(*block, [&](const Statement& statement) {
      const auto* allocate = std::get_if<Allocate>(&statement);
      if (allocate != nullptr && allocate->buffer.scope == Scope::Local)
        in_registers.insert(allocate->buffer.name);
      const auto* copy = std::get_if<Store>(&statement);
      if (copy == nullptr || copy->lanes == 1) return;
      const TensorName source = copy->value.tensor();
      in_registers.contains(source) ? staged.emplace(source, copy->tensor)
                                    : staged.emplace(copy->tensor, source);
    });
  }
  return staged;
}

std::vector<Expr> choosers_in(Expr index) {
  ChooserSearch search;
  search.enter(index);
  return search.found;
}

bool Knowledge::is_known(Expr e) {
  if (e.reads_memory() || is_float(e.type())) return false;
  if (const auto found = known_.find(e); found != known_.end()) return found->second;
  const bool known =
      std::ranges::all_of(e.operands(), [&](Expr operand) { return is_known(operand); });
  return known_[e] = known;
}

}  // namespace tilesmith::oracle
