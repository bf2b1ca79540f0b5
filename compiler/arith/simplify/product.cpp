#include "arith/simplify/product.h"

#include "ir/build.h"

namespace tilesmith::arith {
namespace {

constexpr size_t max_terms_of_expansion = 16;

Expr product_of(Expr a, Expr b) {
  return b < a ? b * a : a * b;
}

Sum distributed(Expr product) {
  const Sum a(product[0]);
  const Sum b(product[1]);
  if (a.size() * b.size() > max_terms_of_expansion) return Sum(product);
  Sum result = a.scaled(b.constant()).add(b, a.constant()).add(-Wide{a.constant()} * b.constant());
  for (const Term& left : a.terms()) {
    for (const Term& right : b.terms()) {
      result.add(Sum(product_of(left.atom, right.atom)),
                 Wide{left.coefficient} * right.coefficient);
    }
  }
  return result;
}

}  // namespace

Expr ordered_product(Expr e) {
  Wide scale = 1;
  std::array factors = {e[0], e[1]};
  for (Expr& factor : factors) {
    const Sum sum(factor);
    if (!sum.is_valid() || sum.size() != 1 || sum.constant() != 0) continue;
    factor = sum.terms()[0].atom;
    scale *= sum.terms()[0].coefficient;
  }
  return to_expr(e.arena(), Sum(product_of(factors[0], factors[1])).scaled(scale));
}

Sum cancel_products(Sum sum) {
  const auto is_product = [](const Term& term) { return term.atom.op() == Op::Mul; };
  if (!sum.is_valid() || sum.size() < 2 || std::ranges::none_of(sum.terms(), is_product))
    return sum;
  Sum expanded({}, sum.constant());
  for (const Term& term : sum.terms()) {
    expanded.append(is_product(term) ? distributed(term.atom) : Sum(term.atom), term.coefficient);
  }
  expanded.settle();
  return expanded.is_valid() && expanded.size() < sum.size() ? expanded : sum;
}

}  // namespace tilesmith::arith
