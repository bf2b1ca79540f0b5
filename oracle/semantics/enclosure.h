// The results that a correct program may give.
//
// The problem. A compiler has some freedom: the order of a reduction, a product fused into a sum, a
// function's ULPs. A tolerance that allows for that is too wide for most elements, and too narrow
// where terms cancel. So each float is a range, which stays one point until some freedom widens it.
//
// An example, in f32. The sum of 1e8, 1 and -1e8 is 0 or 1, by its order, so its range holds both.
// Twice that sum has a range twice as wide. `sum < 0.5` could go either way, so it is undecided,
// and a `select` on it gives the hull of both sides. But 1e8 + 1, as written, is 1e8 and no other.
//
// Why it is sound. Each range holds every result of a permitted evaluation, by induction over the
// expression. Rounding is monotonic, so where an operation is monotonic in each operand, its
// rounded results at the ends of their ranges bound all the others. The rest are cases of their
// own: a divisor that spans zero, a wave, and NaN, which is a flag beside the range. reduction.h
// bounds a reduction over all orders. A range may be wider than it need be, and then hides a fault;
// it never blames a correct program.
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
