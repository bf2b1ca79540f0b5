#include "arith/simplify/polynomial.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "arith/simplify/sum.h"
#include "ir/build.h"

namespace tilesmith {
namespace {

constexpr size_t max_monomials = 64;

/// Its unknowns, in order and with repeats.
using Monomial = std::vector<Expr>;

/// By degree first, which multiplication keeps.
struct Graded {
  bool operator()(const Monomial& a, const Monomial& b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};

using Polynomial = std::map<Monomial, int64_t, Graded>;

/// Adds `a * b`. Returns false if that is too large.
bool add_product(Polynomial& total, const Polynomial& a, const Polynomial& b) {
  for (const auto& [left, left_factor] : a) {
    for (const auto& [right, right_factor] : b) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      const arith::Wide sum = total[both] + (arith::Wide{left_factor} * right_factor);
      if (!arith::fits_64_bits(sum) || sum == INT64_MIN) return false;
      total[both] = static_cast<int64_t>(sum);
      if (sum == 0) total.erase(both);
    }
  }
  return total.size() <= max_monomials;
}

std::optional<Polynomial> polynomial_of(Expr e) {
  const arith::Sum sum(e);
  Polynomial total;
  if (!sum.is_valid() || !add_product(total, {{{}, sum.constant()}}, {{{}, 1}}))
    return std::nullopt;
  for (const auto& [atom, coefficient] : sum.terms()) {
    Polynomial term = {{{atom}, 1}};
    if (atom.op() == Op::Mul) {
      const auto left = polynomial_of(atom[0]);
      const auto right = polynomial_of(atom[1]);
      term.clear();
      if (!left || !right || !add_product(term, *left, *right)) return std::nullopt;
    }
    if (!add_product(total, term, {{{}, coefficient}})) return std::nullopt;
  }
  return total;
}

Expr expression_of(Arena& arena, const Polynomial& polynomial) {
  arith::Sum sum;
  for (const auto& [monomial, coefficient] : polynomial) {
    Expr product = monomial.empty() ? arena.index(1) : monomial[0];
    for (size_t i = 1; i < monomial.size(); ++i) product = product * monomial[i];
    sum.add(arith::Sum(product), coefficient);
  }
  return to_expr(arena, sum);
}

}  // namespace

Expr multiplied_out(Expr e) {
  const std::optional<Polynomial> polynomial = polynomial_of(e);
  return polynomial ? expression_of(e.arena(), *polynomial) : e;
}

Expr exact_quotient(Expr dividend, Expr divisor) {
  std::optional<Polynomial> rest = polynomial_of(dividend);
  const std::optional<Polynomial> by = polynomial_of(divisor);
  if (!rest || !by || by->empty()) return {};
  const auto& [leading, factor] = *by->begin();
  Polynomial quotient;
  while (!rest->empty()) {
    const auto [monomial, coefficient] = *rest->begin();
    if (!std::ranges::includes(monomial, leading) || coefficient % factor != 0) return {};
    Monomial times;
    std::ranges::set_difference(monomial, leading, std::back_inserter(times));
    quotient[times] = coefficient / factor;
    if (quotient.size() > max_monomials || !add_product(*rest, *by, {{times, -quotient[times]}}))
      return {};
  }
  return expression_of(dividend.arena(), quotient);
}

}  // namespace tilesmith
