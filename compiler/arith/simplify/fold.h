// Integer and bool operations on known values.
#pragma once

#include <optional>

#include "arith/bounds/range.h"
#include "ir/expr.h"

namespace tilesmith::arith {

/// The mathematical value of an integer or bool constant.
inline Wide value_of(Expr constant) {
  const int64_t bits = constant.int_value();
  return constant.type() == Type::U64 ? Wide{static_cast<uint64_t>(bits)} : Wide{bits};
}

/// The exact result of a unary or binary operation, or nothing for a zero divisor. A product
/// beyond 128 bits wraps.
std::optional<Wide> compute(Op op, Wide a, Wide b);

/// The constant that `op` makes of integer or bool constants. Null for other operands, and for
/// index arithmetic that would overflow or divide by zero.
Expr fold(Op op, Type type, std::span<const Expr> operands);

}  // namespace tilesmith::arith
