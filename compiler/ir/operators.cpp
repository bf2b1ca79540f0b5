#include "ir/operators.h"

#include <array>

#include "support/error.h"

namespace tilesmith {
namespace {

using enum Precedence;

// In the order of Op.
// clang-format off
constexpr auto operator_table = std::to_array<Operator>({
    {Op::Neg,      "-",        Negate,  1, Domain::Number,  0},
    {Op::Abs,      "abs",      Call,    1, Domain::Number,  0},
    {Op::Add,      "+",        Sum,     2, Domain::Number,  0.5},
    {Op::Sub,      "-",        Sum,     2, Domain::Number,  0.5},
    {Op::Mul,      "*",        Product, 2, Domain::Number,  0.5},
    {Op::Min,      "min",      Call,    2, Domain::Any,     0},
    {Op::Max,      "max",      Call,    2, Domain::Any,     0},
    {Op::Div,      "/",        Product, 2, Domain::Float,   0.5},
    {Op::FloorDiv, "//",       Product, 2, Domain::Integer, 0},
    {Op::FloorMod, "%",        Product, 2, Domain::Integer, 0},
    {Op::TruncDiv, "truncdiv", Call,    2, Domain::Integer, 0},
    {Op::TruncMod, "truncmod", Call,    2, Domain::Integer, 0},
    {Op::EucDiv,   "eucdiv",   Call,    2, Domain::Integer, 0},
    {Op::EucMod,   "eucmod",   Call,    2, Domain::Integer, 0},
    {Op::BitAnd,   "bitand",   Call,    2, Domain::Bits,    0},
    {Op::BitOr,    "bitor",    Call,    2, Domain::Bits,    0},
    {Op::BitXor,   "bitxor",   Call,    2, Domain::Bits,    0},
    {Op::BitNot,   "bitnot",   Call,    1, Domain::Bits,    0},
    {Op::Shl,      "shl",      Call,    2, Domain::Bits,    0},
    {Op::Shr,      "shr",      Call,    2, Domain::Bits,    0},
    {Op::Lt,       "<",        Compare, 2, Domain::Number,  0},
    {Op::Le,       "<=",       Compare, 2, Domain::Number,  0},
    {Op::Gt,       ">",        Compare, 2, Domain::Number,  0},
    {Op::Ge,       ">=",       Compare, 2, Domain::Number,  0},
    {Op::Eq,       "==",       Compare, 2, Domain::Any,     0},
    {Op::Ne,       "!=",       Compare, 2, Domain::Any,     0},
    {Op::Not,      "not",      Not,     1, Domain::Bool,    0},
    {Op::And,      "and",      And,     2, Domain::Bool,    0},
    {Op::Or,       "or",       Or,      2, Domain::Bool,    0},
    {Op::Select,   "select",   Call,    3, Domain::Any,     0},
    {Op::Fma,      "fma",      Call,    3, Domain::Float,   0.5},
    {Op::Exp,      "exp",      Call,    1, Domain::Float,   4},
    {Op::Log,      "log",      Call,    1, Domain::Float,   4},
    {Op::Sqrt,     "sqrt",     Call,    1, Domain::Float,   0.5},
    {Op::Tanh,     "tanh",     Call,    1, Domain::Float,   4},
    {Op::Erf,      "erf",      Call,    1, Domain::Float,   4},
    {Op::Floor,    "floor",    Call,    1, Domain::Float,   0},
    {Op::Ceil,     "ceil",     Call,    1, Domain::Float,   0},
    {Op::Rint,     "rint",     Call,    1, Domain::Float,   0},
    {Op::Expm1,    "expm1",    Call,    1, Domain::Float,   4},
    {Op::Log1p,    "log1p",    Call,    1, Domain::Float,   4},
    {Op::Sin,      "sin",      Call,    1, Domain::Float,   4},
    {Op::Cos,      "cos",      Call,    1, Domain::Float,   4},
    {Op::Atan,     "atan",     Call,    1, Domain::Float,   5},
    {Op::Pow,      "pow",      Call,    2, Domain::Float,   16},
    {Op::Fmod,     "fmod",     Call,    2, Domain::Float,   0},
    {Op::MulAdd,   "muladd",   Call,    3, Domain::Float,   0.5},
});
// clang-format on

constexpr size_t row_of(Op op) {
  return static_cast<size_t>(op) - static_cast<size_t>(Op::Neg);
}

static_assert([] {
  for (size_t row = 0; row < operator_table.size(); ++row) {
    if (row_of(operator_table[row].op) != row) return false;
  }
  return true;
}());

}  // namespace

std::span<const Operator> operators() {
  return std::span(operator_table).first(row_of(Op::MulAdd));
}

const Operator& operator_of(Op op) {
  invariant(op >= Op::Neg, "a leaf, a load or a cast is no operator");
  return operator_table[row_of(op)];
}

bool admits(Domain domain, Type type) {
  switch (domain) {
    case Domain::Any: return true;
    case Domain::Number: return type != Type::Bool;
    case Domain::Bits: return is_integer(type) && type != Type::Index;
    case Domain::Integer: return is_integer(type);
    case Domain::Float: return is_float(type);
    case Domain::Bool: return type == Type::Bool;
  }
  internal_error("unknown domain");
}

}  // namespace tilesmith
