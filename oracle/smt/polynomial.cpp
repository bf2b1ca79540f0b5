#include "oracle/smt/polynomial.h"

#include <algorithm>

namespace tilesmith::smt {
namespace {

constexpr size_t max_terms = 256;

void add_term(Polynomial& p, const Monomial& monomial, __int128 a, __int128 b) {
  __int128 product = 0;
  __int128& coefficient = p[monomial];
  if (__builtin_mul_overflow(a, b, &product) ||
      __builtin_add_overflow(coefficient, product, &coefficient) || p.size() > max_terms) {
    throw TooLarge();
  }
  if (coefficient == 0) p.erase(monomial);
}

}  // namespace

Polynomial constant(__int128 value) {
  return value == 0 ? Polynomial() : Polynomial{{{}, value}};
}

Polynomial variable(uint32_t number) {
  return {{{number}, 1}};
}

Polynomial add(Polynomial a, const Polynomial& b, __int128 factor) {
  for (const auto& [monomial, coefficient] : b) add_term(a, monomial, coefficient, factor);
  return a;
}

Polynomial multiply(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, left_coefficient] : a) {
    for (const auto& [right, right_coefficient] : b) {
      Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      add_term(product, monomial, left_coefficient, right_coefficient);
    }
  }
  return product;
}

Polynomial cofactor(const Polynomial& p, uint32_t variable) {
  Polynomial result;
  for (const auto& [monomial, coefficient] : p) {
    Monomial rest = monomial;
    const auto found = std::ranges::find(rest, variable);
    if (found == rest.end()) continue;
    rest.erase(found);
    result[rest] = coefficient;
  }
  return result;
}

Polynomial substitute(const Polynomial& p, uint32_t number, const Polynomial& value) {
  const Polynomial factor = cofactor(p, number);
  if (factor.empty()) return p;
  const Polynomial rest = add(p, multiply(factor, variable(number)), -1);
  return add(rest, multiply(substitute(factor, number, value), value));
}

}  // namespace tilesmith::smt
