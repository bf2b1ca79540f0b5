#include "arith/simplify/simplify.h"

#include "arith/bounds/bounds.h"
#include "arith/modes.h"
#include "arith/rules/match.h"
#include "arith/simplify/case_analysis.h"
#include "arith/simplify/comparison.h"
#include "arith/simplify/division.h"
#include "arith/simplify/fold.h"
#include "arith/simplify/product.h"
#include "arith/simplify/recombine.h"
#include "arith/simplify/safety.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

/// These two make the simplifier end under any rules. The shipped ones stay far below them.
constexpr int max_rewrites_in_progress = 48;
constexpr size_t max_passes = 16;

/// The result of an analysis, as opposed to a rule.
struct Step {
  std::string_view analysis;
  Expr result;
};

Expr known_value(Context& context, Expr e) {
  if (is_float(e.type())) return {};
  const Range range = range_of(context, e);
  return range.is_point() ? e.arena().integer(e.type(), static_cast<int64_t>(range.min)) : Expr();
}

Expr ordered_extremum(Expr e) {
  return e[0].is_const() || (!e[1].is_const() && e[1] < e[0]) ? make(e.op(), {e[1], e[0]}) : e;
}

Step canonical_step(Context& context, Expr e) {
  if (e.op() == Op::And || e.op() == Op::Or)
    return {"case analysis", without_implied_side(context, e)};
  if (e.op() == Op::Select) return {"case analysis", without_needless_branch(context, e)};
  if (e.operands().empty() || e[0].type() != Type::Index) return {};
  if (is_comparison(e.op())) return {"canonical comparison", reduce_comparison(context, e)};
  if (e.op() == Op::Min || e.op() == Op::Max) return {"operand order", ordered_extremum(e)};
  if (e.op() == Op::Mul && !is_linear(e)) return {"operand order", ordered_product(e)};
  if (divides_by_constant(e)) return {"canonical division", reduce_division(context, e)};
  if (is_linear(e)) return {"case analysis", same_in_each_case(context, e)};
  return {};
}

Expr reported(Context& context, Expr before, const Step& step) {
  const auto& watch = context.tree->options.on_analysis;
  if (watch && step.result != before) watch(step.analysis, before, step.result);
  return step.result;
}

/// For a node whose operands are simplified. Null if nothing applies.
Expr rewrite_once(Context& context, Expr e) {
  if (const Expr value = fold(e.op(), e.type(), e.operands())) return value;
  if (const Expr result = apply_rules(context, Phase::Simplify, e)) return result;
  if (const Expr value = known_value(context, e)) return reported(context, e, {"bounds", value});
  const Step step = canonical_step(context, e);
  if (!step.result || step.result == e || !can_stand_in(context, step.result, {&e, 1})) return {};
  return reported(context, e, step);
}

Expr simplify_again(Context& context, Expr e) {
  int& in_progress = context.tree->rewrites_in_progress;
  if (in_progress >= max_rewrites_in_progress) return e;
  ++in_progress;
  const Expr result = simplify(context, e);
  --in_progress;
  return result;
}

[[gnu::noinline]] Expr rewrite(Context& context, Expr e) {
  const Expr next = e.is_const() ? Expr() : rewrite_once(context, e);
  return next ? simplify_again(context, next) : e;
}

Expr with_simple_operands(Context& context, Expr e) {
  std::vector<Expr> operands(e.operands().begin(), e.operands().end());
  for (Expr& operand : operands) operand = simplify(context, operand);
  return with_operands(e, operands);
}

/// Null if the canonical sum might overflow where `e` does not.
[[gnu::noinline]] Expr canonical_sum(Context& context, Expr e, const Sum& written) {
  Sum sum({}, written.constant());
  std::vector<Expr> evaluated = {e};
  for (const auto& [atom, coefficient] : written.terms()) {
    sum.append(Sum(evaluated.emplace_back(simplify(context, atom))), coefficient);
  }
  sum.settle();
  const Expr result = to_expr(e.arena(), cancel_products(recombine(context, std::move(sum))));
  if (!result || (result != e && !can_stand_in(context, result, evaluated))) return {};
  return reported(context, e, {"canonical sum", result});
}

Expr simplify_sum(Context& context, Expr e) {
  const Sum written = join_divisions(Sum(e));
  if (!written.is_valid()) return rewrite(context, with_simple_operands(context, e));
  for (const Term& term : written.terms()) simplify(context, term.atom);
  const Expr sum = canonical_sum(context, e, written);
  return rewrite(context, sum ? sum : with_simple_operands(context, e));
}

[[gnu::noinline]] Expr simplify_select(Context& context, Expr e) {
  const Expr condition = simplify(context, e[0]);
  if (condition.is_const()) return simplify(context, e[condition.is(1) ? 1 : 2]);
  // As written, the condition teaches all that its simplified form does, and more.
  Context& if_true = context.branch(e[0], true);
  Context& if_false = context.branch(e[0], false);
  if (if_true.unreachable != if_false.unreachable) {
    return simplify(context, e[if_true.unreachable ? 2 : 1]);
  }
  const Expr then = simplify(if_true, e[1]);
  const Expr otherwise = simplify(if_false, e[2]);
  if (then == otherwise || e[1] == e[2]) {
    return simplify_again(context, then == otherwise ? then : e[1]);
  }
  return rewrite(context, select(condition, then, otherwise));
}

}  // namespace

Expr simplify(Context& context, Expr e) {
  if (e.is_const()) return e;
  Context& home = context.home_of(e);
  if (const Expr* known = home.simplified.find(e)) return *known;
  // A rewrite that comes back to `e` finds this entry, and stops there.
  home.simplified.set(e, e);
  Expr result;
  if (is_linear(e)) {
    result = simplify_sum(home, e);
  } else if (e.op() == Op::Select) {
    result = simplify_select(home, e);
  } else {
    const Expr node = with_simple_operands(home, e);
    result = node == e ? rewrite(home, e) : simplify_again(home, node);
  }
  home.simplified.set(e, result);
  return result;
}

Expr simplify_fully(Context& context, Expr e) {
  std::vector<Expr> seen;
  while (seen.size() < max_passes) {
    seen.push_back(e);
    e = simplify(context, e);
    const auto repeated = std::ranges::find(seen, e);
    if (repeated != seen.end()) return *std::min_element(repeated, seen.end());
  }
  return e;
}

}  // namespace tilesmith::arith
