// Canonical sums: index expressions as a constant plus multiples of atoms.
#pragma once

#include <vector>

#include "arith/bounds/range.h"
#include "ir/expr.h"

namespace tilesmith::arith {

/// Whether `e` adds, subtracts, negates or scales indices. Any other index is an atom or a
/// constant.
bool is_linear(Expr e);

struct Term {
  Expr atom;
  int64_t coefficient = 0;
};

/// Each atom appears once, with a coefficient that is not zero. A sum whose numbers leave 64 bits
/// becomes invalid and stays so: callers compute freely, and ask once at the end.
class Sum {
 public:
  Sum() = default;
  /// Flattens the linear operations at the top of `e`.
  explicit Sum(Expr e);
  Sum(std::vector<Term> terms, Wide constant);

  bool is_valid() const { return valid_; }
  /// In an order that depends on structure alone.
  std::span<const Term> terms() const { return terms_; }
  size_t size() const { return terms_.size(); }
  int64_t constant() const { return constant_; }
  /// 0 for an atom that is absent.
  int64_t coefficient(Expr atom) const;
  /// Largest coefficient first. Negating the sum keeps the order.
  std::vector<Term> by_weight() const;
  /// Whether `factor * part` is among the terms, constants aside.
  bool holds(const Sum& part, Wide factor) const;

  /// Adds `factor * other`.
  Sum& add(const Sum& other, Wide factor = 1);
  Sum& add(Wide constant);
  /// Adds `factor * other` in time that does not grow with this sum, and leaves it unusable until
  /// `settle` is called.
  void append(const Sum& other, Wide factor);
  void settle();

  Sum scaled(Wide factor) const { return std::move(Sum().add(*this, factor)); }
  Sum without(Expr atom) const;

 private:
  int64_t narrowed(Wide value);

  std::vector<Term> terms_;
  int64_t constant_ = 0;
  bool valid_ = true;
};

/// As a person would write it: `io * 4 + ii - 1`, `7 - i`. Null for an invalid sum.
Expr to_expr(Arena& arena, const Sum& sum);

/// `sum` as `divisor * quotient + rest`, where the quotient has the terms that `divisor` divides.
struct Multiples {
  Sum quotient;
  Sum rest;
};
Multiples split_multiples(const Sum& sum, Wide divisor);

/// The name bits that more than one term has.
uint64_t shared_names(const Sum& sum);

}  // namespace tilesmith::arith
