#include "fuzz/generate/values.h"

#include <limits>

#include "fuzz/generate/workload_builder.h"
#include "ir/build.h"
#include "ir/operators.h"

namespace tilesmith::fuzz {
namespace {

template <class Wanted>
Op draw_operator(Choices& choices, Type type, Wanted wanted) {
  std::vector<Op> ops;
  for (const Operator& row : operators()) {
    if (admits(row.domain, type) && wanted(row)) ops.push_back(row.op);
  }
  return choices.pick(ops);
}

/// Mostly in [0.5, 4.5], where every float function is finite. A stage full of NaNs would hide
/// whatever is wrong with the stages before it.
Expr tamed(Choices& choices, Expr value) {
  if (choices.chance(1, 5)) return value;
  return min(make(Op::Abs, {value}), 4) + value.arena().floating(value.type(), 0.5);
}

Expr draw_comparison(Choices& choices, Expr a, Expr b) {
  return make(draw_operator(choices, a.type(), [](auto& row) { return is_comparison(row.op); }),
              {a, b});
}

Expr draw_unary(Choices& choices, Expr value) {
  const Op op = draw_operator(choices, value.type(), [](auto& row) { return row.arity == 1; });
  return make(op, {operator_of(op).ulps > 0 && operator_of(op).domain == Domain::Float
                       ? tamed(choices, value)
                       : value});
}

Expr draw_binary(Choices& choices, Expr a, Expr b) {
  // Sums and differences let a wrong operand through to the output. Other operations may mask it.
  if (a.type() != Type::Bool && !choices.chance(2, 5)) {
    return make(choices.pick({Op::Add, Op::Sub, Op::Add, Op::Mul}), {a, b});
  }
  if (choices.chance(1, 8)) return select(draw_comparison(choices, a, b), a, b);
  // The error of a product is 0 if it is rounded as written, and exact if it is fused.
  if (is_float(a.type()) && choices.chance(1, 6))
    return choices.pick({make(Op::Fma, {a, b, a}), make(Op::Fma, {a, b, -(a * b)}), a * b - b * a});
  const Op op = draw_operator(choices, a.type(), [&](auto& row) {
    return row.arity == 2 && (a.type() == Type::Bool || !is_comparison(row.op));
  });
  // Most counts that data gives would shift every bit out.
  if ((op == Op::Shl || op == Op::Shr) && choices.chance(3, 4))
    b = binary(Op::BitAnd, b, choices.pick({3, 7, 16 * size_of(b.type()) - 1}));
  const bool divides = op == Op::Div || op == Op::Fmod;
  return make(op, {op == Op::Pow ? tamed(choices, a) : a,
                   divides && !b.is_const() ? tamed(choices, b) : b});
}

}  // namespace

Expr draw_literal(Choices& choices, Arena& arena, Type type) {
  if (type == Type::Bool) return arena.boolean(choices.chance(1, 2));
  if (is_float(type)) {
    using Limits = std::numeric_limits<double>;
    if (choices.chance(1, 40)) {
      return arena.floating(type, choices.pick({-0.0, 0.1, 1e-7, 60000.0, Limits::infinity(),
                                                -Limits::infinity(), Limits::quiet_NaN()}));
    }
    return arena.floating(type, choices.pick({1.0, 2.0, 0.0, -1.0, 3.0, 0.5, -2.0, 4.0, 0.25}));
  }
  if (choices.chance(1, 8)) {
    return arena.integer(type, choices.pick({highest(type), lowest(type), (highest(type) / 2) + 1,
                                             highest(type) - 1, highest(type) / 3}));
  }
  return arena.integer(type, choices.pick({1, 2, 3, 0, -1, 4, 5, 7, -2, -3, 8, 16, 100}));
}

Expr decorate(Choices& choices, Expr value) {
  const Type type = value.type();
  const auto literal = [&] { return draw_literal(choices, value.arena(), type); };
  switch (choices.weighted(std::array{12U, 6U, 2U, 3U, 1U, 1U})) {
    case 0: return value;
    case 1: return draw_binary(choices, value, literal());
    case 2: return draw_binary(choices, literal(), value);
    case 3: return draw_unary(choices, value);
    case 4: {
      const Expr condition = draw_comparison(choices, value, literal());
      return select(condition, value, literal());
    }
    default: return as_type(type, as_type(draw_type(choices), value));
  }
}

Expr combine(Choices& choices, Type type, const std::vector<Expr>& leaves) {
  Expr result;
  for (const Expr leaf : leaves) {
    const Expr term = decorate(choices, as_type(type, leaf));
    result = result ? draw_binary(choices, result, term) : term;
  }
  return decorate(choices, result);
}

}  // namespace tilesmith::fuzz
