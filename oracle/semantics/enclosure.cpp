#include "oracle/semantics/enclosure.h"

#include <algorithm>
#include <cfloat>
#include <vector>

#include "ir/operators.h"

namespace tilesmith::oracle {
namespace {

/// `<`, but with -0 before +0.
bool precedes(double a, double b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

/// Includes `result` and, if the true value lies `error` beyond it, the next double that way.
void include_inexact(Enclosure& range, double result, double error) {
  range.include(result);
  if (error < 0 || error > 0) range.include(std::nextafter(result, error * infinity));
}

Enclosure negated(const Enclosure& x) {
  return {.low = -x.high, .high = -x.low, .nan = x.nan};
}

Enclosure absolute(const Enclosure& x) {
  Enclosure result{.nan = x.nan};
  result.include(std::abs(x.low));
  result.include(std::abs(x.high));
  if (x.has_zero()) result.include(0.0);
  return result;
}

/// Rounding by way of a double is harmless, since no operand has more bits than the type.
Enclosure added(Type type, const Enclosure& a, const Enclosure& b) {
  const bool cancels =
      (a.high == infinity && b.low == -infinity) || (a.low == -infinity && b.high == infinity);
  Enclosure sum{.nan = a.nan || b.nan || cancels};
  sum.include(nearest(type, a.low + b.low));
  sum.include(nearest(type, a.high + b.high));
  return sum;
}

Enclosure multiplied(Type type, const Enclosure& a, const Enclosure& b) {
  const Enclosure exact = exact_product(a, b);
  if ((a.has_zero() && b.has_infinity()) || (a.has_infinity() && b.has_zero())) return exact;
  Enclosure product{.nan = exact.nan};
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) product.include(nearest(type, x * y));
  }
  product.is_rounded_product = !exact.is_point() || exact.low != product.low;
  return product;
}

Enclosure quotient(Type type, const Enclosure& a, const Enclosure& b) {
  if ((a.has_zero() && b.has_zero()) || (a.has_infinity() && b.has_infinity())) {
    return a.is_point() && b.is_point() ? Enclosure{.nan = true} : Enclosure::anything();
  }
  Enclosure result{.nan = a.nan || b.nan};
  if (std::signbit(b.low) != std::signbit(b.high)) {
    result.low = -infinity;
    result.high = infinity;
    return result;
  }
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) result.include(nearest(type, x / y));
  }
  return result;
}

Enclosure extreme(Op op, const Enclosure& a, const Enclosure& b) {
  Enclosure result{.low = float_operation(op, a.low, b.low),
                   .high = float_operation(op, a.high, b.high),
                   .nan = a.nan || b.nan};
  result.forget_sign_of_zero();
  return result;
}

/// What an implementation of `op` may give where the true result is `value`: at most (`side` 1) or
/// at least (`side` -1). A result that overflows a double is taken as the largest.
double within_ulps(Op op, Type type, double value, double side) {
  constexpr double own_ulps = 2;  // Of the C library's functions, in double precision.
  const Type computed = size_of(type) == 2 ? Type::F32 : type;
  const double largest = format_of(Type::F64).largest;
  const double finite = std::clamp(value, -largest, largest);
  const double error =
      (operator_of(op).ulps * spacing(computed, finite)) + (own_ulps * spacing(Type::F64, finite));
  double limit = finite + (side * error);
  if (op == Op::Exp) limit = std::max(limit, 0.0);
  if (op == Op::Tanh || op == Op::Erf) limit = std::clamp(limit, -1.0, 1.0);
  return nearest(type, nearest(computed, limit));
}

/// Likewise, for the argument `x`.
double function_limit(Op op, Type type, double x, double side) {
  const double value = float_operation(op, x, 0);
  const bool special = x == 0 || (std::isinf(x) && op != Op::Atan) || (op == Op::Log && x == 1) ||
                       (op == Op::Log1p && x == -1);
  if (special || operator_of(op).ulps <= 0.5) return nearest(type, value);
  const bool overflows_beyond_doubt = std::isinf(float_operation(op, x * (1 - 0x1p-40), 0));
  return std::isinf(value) && overflows_beyond_doubt ? value : within_ulps(op, type, value, side);
}

Enclosure rising_function(Op op, Type type, Enclosure x) {
  Enclosure result{.nan = x.nan};
  const double least = op == Op::Log || op == Op::Sqrt ? -0.0 : op == Op::Log1p ? -1 : -infinity;
  if (x.low < least) {
    result.nan = true;
    if (x.high < least) return result;
    x.low = least;
  }
  result.low = function_limit(op, type, x.low, -1);
  result.high = function_limit(op, type, x.high, 1);
  result.on_edge = (op == Op::Floor || op == Op::Ceil || op == Op::Rint) && !result.is_point();
  return result;
}

/// A sine or a cosine moves no faster than its argument.
Enclosure wave(Op op, Type type, const Enclosure& x) {
  Enclosure result{.nan = x.nan || x.has_infinity()};
  if (x.is_point() && x.has_infinity()) return result;
  const double start = x.has_infinity() ? 0 : float_operation(op, x.low, 0);
  // The second term is for the error of `start`, which a result near zero would not cover.
  const double drift = x.is_point() ? 0 : x.high - x.low + 0x1p-50;
  result.low = within_ulps(op, type, std::max(start - drift, -1.0), -1);
  result.high = within_ulps(op, type, std::min(start + drift, 1.0), 1);
  return result;
}

Enclosure function_of(Op op, Type type, const Enclosure& x) {
  return op == Op::Sin || op == Op::Cos ? wave(op, type, x) : rising_function(op, type, x);
}

/// The ends of `x`, its NaN, and those of `inner` that it holds.
std::vector<double> landmarks(const Enclosure& x, std::initializer_list<double> inner) {
  std::vector<double> points;
  if (x.has_numbers()) points = {x.low, x.high};
  if (x.nan) points.push_back(NAN);
  for (const double point : inner) {
    if (x.contains(point)) points.push_back(point);
  }
  return points;
}

/// Between these landmarks a power is monotonic in each operand. A NaN need not reach the result.
Enclosure power(Type type, const Enclosure& base, const Enclosure& exponent) {
  if (std::signbit(base.low) && exponent.low < exponent.high) return Enclosure::anything();
  Enclosure result;
  for (const double x : landmarks(base, {-1.0, -0x1p-1074, -0.0, 0.0, 1.0, -DBL_MAX})) {
    for (const double y : landmarks(exponent, {0.0})) {
      const double value = float_operation(Op::Pow, x, y);
      if (std::isnan(value) || x == 0 || y == 0 || x == 1 || std::isinf(x) || std::isinf(y)) {
        result.include(value);
      } else {
        result.include(within_ulps(Op::Pow, type, value, -1));
        result.include(within_ulps(Op::Pow, type, value, 1));
      }
    }
  }
  return result;
}

/// It is exact, but jumps wherever the divisor goes in once more.
Enclosure remainder(const Enclosure& a, const Enclosure& b) {
  Enclosure result{.nan = a.nan || b.nan || a.has_infinity() || b.has_zero()};
  if (a.is_point() && b.is_point()) {
    for (const double x : {a.low, a.high}) result.include(float_operation(Op::Fmod, x, b.low));
    return result;
  }
  result.high = std::min(absolute(a).high, absolute(b).high);
  result.low = -result.high;
  result.on_edge = true;
  return result;
}

}  // namespace

bool Enclosure::contains(double value) const {
  return std::isnan(value) ? nan : !precedes(value, low) && !precedes(high, value);
}

void Enclosure::include(double value) {
  if (std::isnan(value)) nan = true;
  if (precedes(value, low)) low = value;
  if (precedes(high, value)) high = value;
}

void Enclosure::forget_sign_of_zero() {
  if (low == 0) low = -0.0;
  if (high == 0) high = 0.0;
}

Enclosure hull(Enclosure a, const Enclosure& b) {
  if (b.has_numbers()) {
    a.include(b.low);
    a.include(b.high);
  }
  a.nan |= b.nan;
  a.on_edge |= b.on_edge;
  a.is_rounded_product |= b.is_rounded_product;
  return a;
}

Enclosure rounded(Type type, const Enclosure& x) {
  return {.low = nearest(type, x.low),
          .high = nearest(type, x.high),
          .nan = x.nan,
          .on_edge = x.on_edge};
}

Enclosure before_rounding(Type type, const Enclosure& product) {
  if (!product.is_rounded_product || !product.has_numbers()) return product;
  const double largest = format_of(type).largest;
  // A double has no halves of its own steps.
  const double steps = type == Type::F64 ? 1 : 0.5;
  Enclosure exact = product;
  for (const double end : {product.low, product.high}) {
    const double size = std::min(std::abs(end), largest);
    const double error = steps * spacing(type, size);
    exact.include(std::copysign(std::max(size - error, 0.0), end));
    exact.include(std::copysign(size + error, end));
  }
  return exact;
}

Enclosure exact_product(const Enclosure& a, const Enclosure& b) {
  if ((a.has_zero() && b.has_infinity()) || (a.has_infinity() && b.has_zero())) {
    return a.is_point() && b.is_point() ? Enclosure{.nan = true} : Enclosure::anything();
  }
  Enclosure result{.nan = a.nan || b.nan};
  const auto include_product = [&](double x, double y) {
    const double product = x * y;
    if (std::abs(product) < 0x1p-960 && x != 0 && y != 0) {
      // So close to zero, the error may itself be too small for a double.
      include_inexact(result, product, product);
      include_inexact(result, product, product == 0 ? std::copysign(1, product) : -product);
    } else {
      include_inexact(result, product, std::fma(x, y, -product));
    }
  };
  include_product(a.low, b.low);
  if (precedes(a.low, a.high) || precedes(b.low, b.high)) {
    include_product(a.low, b.high);
    include_product(a.high, b.low);
    include_product(a.high, b.high);
  }
  return result;
}

Enclosure enclose(Op op, Type type, const Enclosure& x) {
  if (!x.has_numbers()) return x;
  Enclosure result = op == Op::Neg   ? negated(x)
                     : op == Op::Abs ? absolute(x)
                                     : function_of(op, type, x);
  result.on_edge |= x.on_edge;
  return result;
}

Enclosure enclose(Op op, Type type, const Enclosure& a, const Enclosure& b) {
  if (op != Op::Pow && (!a.has_numbers() || !b.has_numbers())) return {.nan = true};
  Enclosure result;
  switch (op) {
    case Op::Add: result = added(type, a, b); break;
    case Op::Sub: result = added(type, a, negated(b)); break;
    case Op::Mul: result = multiplied(type, a, b); break;
    case Op::Div: result = quotient(type, a, b); break;
    case Op::Pow: result = power(type, a, b); break;
    case Op::Fmod: result = remainder(a, b); break;
    default: result = extreme(op, a, b);
  }
  result.on_edge |= a.on_edge || b.on_edge;
  return result;
}

Enclosure enclose_fma(Type type, const Enclosure& a, const Enclosure& b, const Enclosure& c) {
  if (!a.has_numbers() || !b.has_numbers() || !c.has_numbers()) return {.nan = true};
  const bool is_finite = !a.has_infinity() && !b.has_infinity() && !c.has_infinity();
  if (!is_finite && !(a.is_point() && b.is_point() && c.is_point())) return Enclosure::anything();
  Enclosure result{.nan = a.nan || b.nan || c.nan, .on_edge = a.on_edge || b.on_edge || c.on_edge};
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      for (const double z : {c.low, c.high}) result.include(fused(type, x, y, z));
    }
  }
  return result;
}

Integer decide(Op comparison, const Enclosure& x, const Enclosure& y) {
  std::array<bool, 2> seen{};
  const auto see = [&](double p, double q) {
    seen[float_comparison(comparison, p, q) ? 1 : 0] = true;
  };
  if (x.nan || y.nan) see(NAN, NAN);
  if (x.has_numbers() && y.has_numbers()) {
    see(x.low, y.high);
    see(x.high, y.low);
    if (x.low <= y.high && y.low <= x.high) see(0, 0);
  }
  return {.value = seen[1] ? 1 : 0, .decided = seen[0] != seen[1]};
}

Enclosure convert(Type from, Type to, Integer x) {
  if (x.decided) return Enclosure::of(integer_to_float(from, to, x.value));
  return {.low = integer_to_float(from, to, least(from)),
          .high = integer_to_float(from, to, greatest(from)),
          .on_edge = true};
}

Integer convert_to_integer(Type to, const Enclosure& x) {
  if (to == Type::Bool) return decide(Op::Ne, x, Enclosure::of(0));
  if (!x.has_numbers()) return {.value = 0};
  const int64_t low = float_to_integer(to, x.low);
  const int64_t high = float_to_integer(to, x.high);
  return {.value = low, .decided = low == high && (!x.nan || low == 0)};
}

}  // namespace tilesmith::oracle
