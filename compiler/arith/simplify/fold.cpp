#include "arith/simplify/fold.h"

#include "arith/modes.h"
#include "support/error.h"

namespace tilesmith::arith {
namespace {

Wide quotient(DivisionMode mode, Wide a, Wide b) {
  const Wide sign = b < 0 ? -1 : 1;
  switch (mode) {
    case DivisionMode::Floor: return floor_div(a, b);
    case DivisionMode::Trunc: return floor_div(magnitude(a), magnitude(b)) * (a < 0 ? -sign : sign);
    case DivisionMode::Euclid: return floor_div(a, magnitude(b)) * sign;
  }
  internal_error("unknown division mode");
}

}  // namespace

/// It has yet to wrap.
static int64_t on_bits(Op op, Type type, Wide a, int64_t b) {
  const int width = 8 * size_of(type);
  const int count = b < 0 || b > width ? width : static_cast<int>(b);
  switch (op) {
    case Op::BitAnd: return static_cast<int64_t>(a) & b;
    case Op::BitOr: return static_cast<int64_t>(a) | b;
    case Op::BitXor: return static_cast<int64_t>(a) ^ b;
    case Op::BitNot: return ~static_cast<int64_t>(a);
    default: return static_cast<int64_t>(op == Op::Shl ? a << count : a >> count);
  }
}

std::optional<Wide> compute(Op op, Wide a, Wide b) {
  if (is_integer_division(op)) {
    if (b == 0) return std::nullopt;
    const Wide whole = quotient(mode_of(op), a, b);
    return is_remainder(op) ? a - (whole * b) : whole;
  }
  switch (op) {
    case Op::Neg: return -a;
    case Op::Abs: return magnitude(a);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return static_cast<Wide>(static_cast<unsigned __int128>(a) * b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    case Op::Gt: return a > b;
    case Op::Ge: return a >= b;
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::Not: return a == 0;
    case Op::And: return a != 0 && b != 0;
    case Op::Or: return a != 0 || b != 0;
    default: internal_error("not a unary or binary integer operation");
  }
}

Expr fold(Op op, Type type, std::span<const Expr> operands) {
  const auto is_known = [](Expr e) { return e.is_const() && !is_float(e.type()); };
  if (op == Op::Load || is_float(type) || operands.empty()) return {};
  if (!std::ranges::all_of(operands, is_known)) return {};
  if (op == Op::Select) return operands[operands[0].is(1) ? 1 : 2];

  Arena& arena = operands[0].arena();
  const Wide a = value_of(operands.front());
  if (op == Op::Cast && type == Type::Bool) return arena.boolean(a != 0);
  if (op == Op::Cast) {
    const Wide value = type == Type::Index ? std::min<Wide>(a, INT64_MAX) : a;
    return arena.integer(type, static_cast<int64_t>(value));
  }
  if (is_bitwise(op)) return arena.integer(type, on_bits(op, type, a, operands.back().int_value()));
  const std::optional<Wide> result = compute(op, a, value_of(operands.back()));
  if (type == Type::Index && !(result && fits_64_bits(*result))) return {};
  return arena.integer(type, static_cast<int64_t>(result.value_or(is_remainder(op) ? a : 0)));
}

}  // namespace tilesmith::arith
