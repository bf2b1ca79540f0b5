// The results that a correct program may give. Rounding is monotonic, so an operation on the ends
// of its operands' ranges gives the ends of its own, and a range stays one point until some freedom
// of the compiler's widens it: the order of a reduction, a fused multiply-add, a function's ULPs.
#pragma once

#include <cstdint>
#include <variant>

#include "oracle/scalar.h"

namespace tilesmith::oracle {

/// An integer or a bool. It is undecided if it depends on which float was picked from a range.
struct Integer {
  int64_t value = 0;
  bool decided = true;
};

/// What bounds the rounding error of a sum, in any order.
struct Addends {
  double positive = 0;  ///< No partial sum is above this, but for rounding,
  double negative = 0;  ///< or below minus this.
  uint32_t count = 0;   ///< Those that may be other than zero.
  /// Each is known exactly, and is a multiple of two to this power; or else `off_grid`.
  int16_t grid = INT16_MAX;

  static constexpr int16_t off_grid = INT16_MIN;
};

/// The numbers from `low` to `high`, with -0 before +0, and perhaps NaN. At first, nothing.
struct Enclosure {
  double low = infinity;
  double high = -infinity;
  bool nan = false;
  /// It spans a jump: it comes from a comparison or a floor that could go either way.
  bool on_edge = false;
  /// It holds a product both before and after rounding, since an addition may see either.
  bool unrounded = false;
  /// Set for a sum, which may yet be started from whatever is added to it.
  Addends sum;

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
/// What everything but an addition sees of `x`: values of the type.
Enclosure settled(Type type, const Enclosure& x);
/// The numbers of `exact`, and what they round to.
Enclosure before_and_after_rounding(Type type, Enclosure exact);

/// All products of a number of each, unrounded.
Enclosure exact_product(const Enclosure& a, const Enclosure& b);

Enclosure enclose(Op op, Type type, const Enclosure& x);
Enclosure enclose(Op op, Type type, const Enclosure& a, const Enclosure& b);
Integer decide(Op comparison, Type type, const Enclosure& a, const Enclosure& b);

Enclosure convert(Type from, Type to, const Enclosure& x);
Enclosure convert(Type from, Type to, Integer x);
Integer convert_to_integer(Type from, Type to, const Enclosure& x);

}  // namespace tilesmith::oracle
