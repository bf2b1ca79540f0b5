#include "arith/simplify/case_analysis.h"

#include "arith/bounds/bounds.h"
#include "arith/simplify/safety.h"
#include "arith/simplify/simplify.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

constexpr uint32_t max_depth_of_condition = 16;
constexpr uint32_t max_depth_of_value = 7;

/// The condition on which an atom picks between two values. Null if it does not.
Expr choice_in(Expr atom) {
  switch (atom.op()) {
    case Op::Select: return atom[0];
    case Op::Abs: return ge(atom[0], 0);
    case Op::Min:
    case Op::Max: return le(atom[0], atom[1]);
    default: return {};
  }
}

}  // namespace

Expr without_implied_side(Context& context, Expr e) {
  if ((e[0].name_bits() & e[1].name_bits()) == 0 || e.depth() > max_depth_of_condition) return {};
  const bool neutral = e.op() == Op::And;
  for (const size_t side : {0, 1}) {
    const Range other = range_of(context.branch(e[side], neutral), e[1 - side]);
    if (other.is_point()) return other.is(neutral) ? e[side] : e.arena().boolean(!neutral);
  }
  return {};
}

Expr without_needless_branch(Context& context, Expr e) {
  if (e.type() != Type::Index || e.depth() > max_depth_of_value) return {};
  for (const size_t kept : {1, 2}) {
    const size_t dropped = 3 - kept;
    if (can_evaluate(context, e[kept], {&e, 1}) &&
        simplify(context.around_operand(e, dropped), e[kept]) == e[dropped]) {
      return e[kept];
    }
  }
  return {};
}

Expr same_in_each_case(Context& context, Expr e) {
  if (e.depth() < 3 || e.depth() > max_depth_of_value) return {};
  const Sum sum(e);
  const uint64_t shared = shared_names(sum);
  std::vector<Expr> choices;
  for (const auto& [atom, coefficient] : sum.terms()) {
    if ((atom.name_bits() & shared) == 0) continue;
    if (const Expr choice = choice_in(atom)) choices.push_back(choice);
  }
  if (choices.size() != 2) return {};
  const Expr if_true = simplify(context.branch(choices[0], true), e);
  return if_true == simplify(context.branch(choices[0], false), e) ? if_true : Expr();
}

}  // namespace tilesmith::arith
