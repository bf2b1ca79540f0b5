// The results that a correct program may give. Rounding is monotonic, so an operation on the ends
// of its operands' ranges gives the ends of its own, and a range stays one point until some freedom
// of the compiler's widens it: the order of a reduction, a product fused into a sum, a function's
// ULPs.
#pragma once

#include <cstdint>
#include <variant>

#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {

/// An integer or a bool. It is undecided if it depends on which float was picked from a range.
struct Integer {
  int64_t value = 0;
  bool decided = true;
};

/// The numbers from `low` to `high`, with -0 before +0, and perhaps NaN. At first, nothing.
struct Enclosure {
  double low = infinity;
  double high = -infinity;
  bool nan = false;
  /// It spans a jump: it comes from a comparison or a floor that could go either way.
  bool on_edge = false;
  /// It is a product that was rounded. A sum may take it as it was before.
  bool is_rounded_product = false;

  static Enclosure of(double value) {
    if (std::isnan(value)) return {.nan = true};
    return {.low = value, .high = value};
  }
  static Enclosure anything() { return {.low = -infinity, .high = infinity, .nan = true}; }

  bool has_numbers() const { return low <= high; }
  /// Whether its numbers are all equal.
  bool is_point() const { return low == high; }
  bool is_zero() const { return low == 0 && high == 0; }
  bool has_zero() const { return low <= 0 && high >= 0; }
  bool has_infinity() const { return low == -infinity || high == infinity; }

  bool contains(double value) const;
  void include(double value);
  /// Lets a zero at either end have either sign.
  void forget_sign_of_zero();
};

using Expected = std::variant<Integer, Enclosure>;

Enclosure hull(Enclosure a, const Enclosure& b);
/// What the numbers of `x` round to.
Enclosure rounded(Type type, const Enclosure& x);
/// With the numbers that may have been rounded to a product.
Enclosure before_rounding(Type type, const Enclosure& product);

/// All products of a number of each, unrounded.
Enclosure exact_product(const Enclosure& a, const Enclosure& b);

Enclosure enclose(Op op, Type type, const Enclosure& x);
Enclosure enclose(Op op, Type type, const Enclosure& a, const Enclosure& b);
Enclosure enclose_fma(Type type, const Enclosure& a, const Enclosure& b, const Enclosure& c);
Integer decide(Op comparison, const Enclosure& a, const Enclosure& b);

Enclosure convert(Type from, Type to, Integer x);
Integer convert_to_integer(Type to, const Enclosure& x);

}  // namespace tilesmith::oracle
