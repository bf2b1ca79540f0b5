#include "arith/simplify/comparison.h"

#include "arith/simplify/division.h"
#include "support/error.h"

namespace tilesmith::arith {
namespace {

/// Writes `difference op 0`, for an `op` among `<`, `>=`, `==` and `!=`.
Expr balance(Arena& arena, Op op, const Sum& difference) {
  if (!difference.is_valid()) return {};
  std::vector<Term> positive;
  std::ranges::copy_if(difference.terms(), std::back_inserter(positive),
                       [](const Term& term) { return term.coefficient > 0; });
  const Sum left(std::move(positive), 0);
  Sum right = Sum(left).add(difference, -1);
  if (right.size() > 0 && right.constant() == 1 && (op == Op::Lt || op == Op::Ge)) {
    op = op == Op::Lt ? Op::Le : Op::Gt;
    right.add(-1);
  }
  return make(op, {to_expr(arena, left), to_expr(arena, right)});
}

}  // namespace

Op opposite(Op op) {
  switch (op) {
    case Op::Lt: return Op::Ge;
    case Op::Le: return Op::Gt;
    case Op::Gt: return Op::Le;
    case Op::Ge: return Op::Lt;
    case Op::Eq: return Op::Ne;
    case Op::Ne: return Op::Eq;
    default: internal_error("not a comparison");
  }
}

Expr reduce_comparison(Context& context, Expr e) {
  Op op = e.op();
  Sum difference = Sum(e[0]).add(Sum(e[1]), -1);
  if (!difference.is_valid() || difference.size() == 0) return {};
  if (op == Op::Le || op == Op::Gt) {
    op = op == Op::Le ? Op::Lt : Op::Ge;
    difference.add(-1);
  }
  const bool is_ordering = op == Op::Lt || op == Op::Ge;
  if (difference.by_weight().front().coefficient < 0) {
    difference = difference.scaled(-1).add(is_ordering ? -1 : 0);
    if (is_ordering) op = opposite(op);
  }
  // The high digit alone gives the sign: io * 4 + ii < 12 is io < 3.
  if (const std::optional<Digits> digits = split_digits(context, difference, 0)) {
    const Sum& low = digits->low;
    if (is_ordering || (low.is_valid() && low.size() == 0 && low.constant() == 0)) {
      difference = digits->high;
    }
  }
  return balance(e.arena(), op, difference);
}

}  // namespace tilesmith::arith
