// What each operation means on single values. The compiler has its own account of this, for
// folding and for code generation; sharing either with it would let one mistake agree with itself.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "ir/expr.h"

namespace tilesmith::oracle {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// An IEEE 754 binary format.
struct Format {
  int precision;       ///< Bits in the significand, the hidden one included.
  int least_exponent;  ///< The smallest subnormal is two to this power.
  double largest;
};

constexpr Format format_of(Type floating) {
  switch (floating) {
    case Type::F16: return {11, -24, 65504.0};
    case Type::BF16: return {8, -133, 0x1.fep127};
    case Type::F32: return {24, -149, std::numeric_limits<float>::max()};
    default: return {53, -1074, std::numeric_limits<double>::max()};
  }
}

/// The distance between neighbouring values of the type around the finite `value`.
double spacing(Type floating, double value);
double nearest_narrow(Type floating, double value);

/// Ties go to even.
inline double nearest(Type floating, double value) {
  if (floating == Type::F32) return static_cast<float>(value);
  return floating == Type::F64 ? value : nearest_narrow(floating, value);
}

/// `bits` modulo 2^width, carried as ir/type.h describes.
constexpr int64_t wrapped(Type integer, uint64_t bits) {
  const unsigned unused = 64 - (8 * size_of(integer));
  if (is_signed(integer)) return static_cast<int64_t>(bits << unused) >> unused;
  return static_cast<int64_t>((bits << unused) >> unused);
}

int64_t least(Type integer);
int64_t greatest(Type integer);

constexpr bool less(Type integer, int64_t a, int64_t b) {
  return integer == Type::U64 ? static_cast<uint64_t>(a) < static_cast<uint64_t>(b) : a < b;
}

/// Any of the six divisions.
std::optional<int64_t> divided(Op op, Type integer, int64_t a, int64_t b);
int64_t shifted(Op op, Type integer, int64_t a, int64_t count);

/// An operation on integers or bools of `type`; a unary one ignores `b`. Nothing if the type is
/// `index`, and the result does not fit 64 bits or the divisor is zero.
inline std::optional<int64_t> integer_operation(Op op, Type type, int64_t a, int64_t b) {
  int64_t result = 0;
  bool overflows = false;
  switch (op) {
    case Op::Add: overflows = __builtin_add_overflow(a, b, &result); break;
    case Op::Sub: overflows = __builtin_sub_overflow(a, b, &result); break;
    case Op::Mul: overflows = __builtin_mul_overflow(a, b, &result); break;
    case Op::Abs:
      if (!less(type, a, 0)) return a;
      [[fallthrough]];
    case Op::Neg: overflows = __builtin_sub_overflow(0, a, &result); break;
    case Op::Min: return less(type, b, a) ? b : a;
    case Op::Max: return less(type, a, b) ? b : a;
    case Op::Lt: return less(type, a, b);
    case Op::Le: return !less(type, b, a);
    case Op::Gt: return less(type, b, a);
    case Op::Ge: return !less(type, a, b);
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::Not: return a == 0;
    case Op::And: return a != 0 && b != 0;
    case Op::Or: return a != 0 || b != 0;
    case Op::BitAnd: return a & b;
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::BitNot: result = ~a; break;
    case Op::Shl:
    case Op::Shr: return shifted(op, type, a, b);
    default: return divided(op, type, a, b);
  }
  if (type != Type::Index) return wrapped(type, static_cast<uint64_t>(result));
  if (overflows) return std::nullopt;
  return result;
}

/// An operation that gives a float, in double precision; a unary one ignores `b`.
double float_operation(Op op, double a, double b);
/// `a * b + c` with one rounding. For f16 and bf16 that is to f32, and their own follows.
inline double fused(Type floating, double a, double b, double c) {
  if (floating == Type::F64) return std::fma(a, b, c);
  return nearest(floating,
                 std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)));
}
bool float_comparison(Op op, double a, double b);

// Casts. Bools count as integers.
int64_t integer_to_integer(Type from, Type to, int64_t value);
double integer_to_float(Type from, Type to, int64_t value);
int64_t float_to_integer(Type to, double value);

// For those who keep every value in 64 bits, a float as those of its double.
inline double as_float(int64_t bits) {
  return std::bit_cast<double>(bits);
}

inline int64_t as_bits(Type type, double value) {
  return std::bit_cast<int64_t>(nearest(type, value));
}

inline int64_t converted(Type from, Type to, int64_t x) {
  if (is_float(from)) {
    return is_float(to) ? as_bits(to, as_float(x)) : float_to_integer(to, as_float(x));
  }
  return is_float(to) ? as_bits(to, integer_to_float(from, to, x))
                      : integer_to_integer(from, to, x);
}

}  // namespace tilesmith::oracle
