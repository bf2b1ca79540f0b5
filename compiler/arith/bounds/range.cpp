#include "arith/bounds/range.h"

#include <numeric>
#include <utility>

namespace tilesmith::arith {
namespace {

/// Division in 128 bits is a library call, and nearly all operands fit a machine word.
bool are_small(Wide a, Wide b) {
  return magnitude(a) <= INT64_MAX && magnitude(b) <= INT64_MAX;
}

}  // namespace

Wide floor_div(Wide a, Wide b) {
  const Wide quotient = are_small(a, b) ? static_cast<int64_t>(a) / static_cast<int64_t>(b) : a / b;
  return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

Wide gcd(Wide a, Wide b) {
  while (!are_small(a, b)) {
    if (b == 0) return magnitude(a);
    a = std::exchange(b, a % b);
  }
  return std::gcd(static_cast<int64_t>(a), static_cast<int64_t>(b));
}

Range Range::of(Type integer) {
  if (integer == Type::Index) return {INT64_MIN, INT64_MAX};
  if (integer == Type::Bool) return {0, 1};
  const Wide count = Wide{1} << (8U * size_of(integer));
  return is_signed(integer) ? Range{-count / 2, (count / 2) - 1} : Range{0, count - 1};
}

Range operator*(Range a, Wide factor) {
  Range product;
  if (!a.is_finite() || __builtin_mul_overflow(a.min, factor, &product.min) ||
      __builtin_mul_overflow(a.max, factor, &product.max)) {
    return {};
  }
  if (factor < 0) std::swap(product.min, product.max);
  return product.is_finite() ? product : Range{};
}

Range operator*(Range a, Range b) {
  if (b.is_point()) return a * b.min;
  return b.is_finite() ? hull(a * b.min, a * b.max) : Range{};
}

Range cofactors(Range product, Wide factor) {
  if (!product.is_finite()) return {};
  if (factor < 0) return cofactors(-product, -factor);
  return {-floor_div(-product.min, factor), floor_div(product.max, factor)};
}

}  // namespace tilesmith::arith
