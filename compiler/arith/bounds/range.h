// Interval arithmetic in 128 bits, so that overflow of 64 is something to see and not to suffer.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/type.h"

namespace tilesmith::arith {

using Wide = __int128;

constexpr Wide magnitude(Wide a) {
  return a < 0 ? -a : a;
}
constexpr bool fits_64_bits(Wide a) {
  return a >= INT64_MIN && a <= INT64_MAX;
}
Wide floor_div(Wide a, Wide b);
inline Wide floor_mod(Wide a, Wide b) {
  return a - (floor_div(a, b) * b);
}
Wide gcd(Wide a, Wide b);

/// Both ends included. An end at `far` stands for no bound, and arithmetic on it gives `Range{}`.
struct Range {
  static constexpr Wide far = Wide{1} << 100U;
  Wide min = -far;
  Wide max = far;

  static Range point(Wide value) { return {value, value}; }
  static Range of(Type integer);

  bool is_empty() const { return min > max; }
  bool is_point() const { return min == max; }
  bool is_finite() const { return min > -far && max < far; }
  bool is(Wide value) const { return min == value && max == value; }
  bool contains(Wide value) const { return min <= value && value <= max; }
  bool contains(Range other) const { return min <= other.min && other.max <= max; }
  Wide width() const { return max - min; }
  bool operator==(const Range&) const = default;
};

inline Range operator&(Range a, Range b) {
  return {std::max(a.min, b.min), std::min(a.max, b.max)};
}
inline Range hull(Range a, Range b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}
inline Range lesser(Range a, Range b) {
  return {std::min(a.min, b.min), std::min(a.max, b.max)};
}
inline Range greater(Range a, Range b) {
  return {std::max(a.min, b.min), std::max(a.max, b.max)};
}
inline Range operator-(Range a) {
  return {-a.max, -a.min};
}
inline Range operator+(Range a, Range b) {
  const Range sum{a.min + b.min, a.max + b.max};
  return a.is_finite() && b.is_finite() && sum.is_finite() ? sum : Range{};
}
inline Range operator-(Range a, Range b) {
  return a + -b;
}
Range operator*(Range a, Wide factor);
Range operator*(Range a, Range b);

/// The whole numbers that `factor` takes into `product`.
Range cofactors(Range product, Wide factor);

}  // namespace tilesmith::arith
