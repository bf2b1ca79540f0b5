#include "oracle/semantics/scalar.h"

#include "support/error.h"

namespace tilesmith::oracle {
namespace {

double power_of_two(int exponent) {
  if (exponent < -1022) return std::bit_cast<double>(uint64_t{1} << (exponent + 1074));
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

bool gives_quotient(Op op) {
  return op == Op::FloorDiv || op == Op::TruncDiv || op == Op::EucDiv;
}

}  // namespace

double spacing(Type floating, double value) {
  const Format format = format_of(floating);
  const int exponent = static_cast<int>(std::bit_cast<uint64_t>(std::abs(value)) >> 52U) - 1023;
  return power_of_two(std::max(exponent - format.precision + 1, format.least_exponent));
}

double nearest_narrow(Type floating, double value) {
  if (std::isnan(value)) return value;
  const double largest = format_of(floating).largest;
  double size = std::min(std::abs(value), 2 * largest);
  // Beside this number a double has the type's spacing, so the addition does the rounding.
  const double shift = spacing(floating, size) * 0x1p52;
  size = (size + shift) - shift;
  return std::copysign(size > largest ? infinity : size, value);
}

int64_t least(Type integer) {
  return is_signed(integer) ? -greatest(integer) - 1 : 0;
}

int64_t greatest(Type integer) {
  if (integer == Type::Bool) return 1;
  const int bits = (8 * size_of(integer)) - (is_signed(integer) ? 1 : 0);
  return static_cast<int64_t>(UINT64_MAX >> (64 - bits));
}

std::optional<int64_t> divided(Op op, Type integer, int64_t a, int64_t b) {
  invariant(is_integer_division(op), "the oracles know no such operation on integers");
  const bool quotient = gives_quotient(op);
  if (b == 0) {
    if (integer == Type::Index) return std::nullopt;
    return quotient ? 0 : a;
  }
  if (is_unsigned(integer)) {
    const auto x = static_cast<uint64_t>(a);
    const auto y = static_cast<uint64_t>(b);
    return static_cast<int64_t>(quotient ? x / y : x % y);
  }
  if (b == -1) return quotient ? integer_operation(Op::Neg, integer, a, 0) : 0;

  const int64_t remainder = a % b;
  int64_t step = 0;  // From the truncated quotient to the one that is asked for.
  if (op == Op::FloorDiv || op == Op::FloorMod) {
    if (remainder != 0 && (remainder < 0) != (b < 0)) step = -1;
  } else if (op == Op::EucDiv || op == Op::EucMod) {
    if (remainder < 0) step = b < 0 ? 1 : -1;
  }
  if (quotient) return (a / b) + step;
  if (step == 0) return remainder;
  return step < 0 ? remainder + b : remainder - b;
}

int64_t shifted(Op op, Type integer, int64_t a, int64_t count) {
  const bool fills_with_ones = op == Op::Shr && less(integer, a, 0);
  if (count < 0 || count >= int64_t{8} * size_of(integer)) return fills_with_ones ? -1 : 0;
  const auto bits = static_cast<uint64_t>(a);
  if (op == Op::Shl) return wrapped(integer, bits << count);
  return static_cast<int64_t>(fills_with_ones ? ~(~bits >> count) : bits >> count);
}

double float_operation(Op op, double a, double b) {
  switch (op) {
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Min: return std::isnan(a) || a < b ? a : b;
    case Op::Max: return std::isnan(a) || a > b ? a : b;
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Erf: return std::erf(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Rint: return std::rint(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Atan: return std::atan(a);
    case Op::Pow: return std::pow(a, b);
    case Op::Fmod: return std::fmod(a, b);
    default: internal_error("the oracles know no such operation on floats");
  }
}

bool float_comparison(Op op, double a, double b) {
  switch (op) {
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    case Op::Gt: return a > b;
    case Op::Ge: return a >= b;
    case Op::Eq: return a == b;
    default: return a != b;
  }
}

int64_t integer_to_integer(Type from, Type to, int64_t value) {
  if (to == Type::Bool) return value != 0 ? 1 : 0;
  if (to == Type::Index && from == Type::U64 && value < 0) return INT64_MAX;
  return wrapped(to, static_cast<uint64_t>(value));
}

double integer_to_float(Type from, Type to, int64_t value) {
  const bool negative = less(from, value, 0);
  uint64_t size = negative ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
  // To round once only, fold the bits that a double would drop into the last one that it keeps.
  constexpr uint64_t dropped = (1U << 11U) - 1;
  if (to != Type::F64 && size >= uint64_t{1} << 53U && (size & dropped) != 0) {
    size = (size & ~dropped) | (dropped + 1);
  }
  const double result = nearest(to, static_cast<double>(size));
  return negative ? -result : result;
}

int64_t float_to_integer(Type to, double value) {
  if (to == Type::Bool) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  if (value <= integer_to_float(to, Type::F64, least(to))) return least(to);
  if (value >= integer_to_float(to, Type::F64, greatest(to))) return greatest(to);
  if (to == Type::U64) return static_cast<int64_t>(static_cast<uint64_t>(value));
  return static_cast<int64_t>(value);
}

}  // namespace tilesmith::oracle
