// output Y[n<2, c<8, x<5]: f32 = A[n, c, x] + B[c, 0]

#include "onnx/operators/elementwise.h"

#include <cfloat>
#include <cmath>
#include <utility>

#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// As a tree, whose depth stays small however many inputs there are.
Expr combined(Op op, Elements x) {
  if (x.size() == 1) return x[0];
  const size_t half = (x.size() + 1) / 2;
  return make(op, {combined(op, x.first(half)), combined(op, x.subspan(half))});
}

/// The node's inputs, or what `op` makes of runs of them.
std::vector<Value> terms_of(NodeContext& node, Op op, Domain domain) {
  return few_enough(operands(node, domain, node.input_count()), [&](const std::vector<Value>& run) {
    return zip(node, run, [&](Elements x) { return combined(op, x); })[0];
  });
}

template <Op op>
Outputs variadic(NodeContext& node) {
  return zip(node, terms_of(node, op, Domain::Number), [](Elements x) { return combined(op, x); });
}

Outputs divide(NodeContext& node) {
  return zip(node, operands(node, Domain::Number, 2),
             [](Elements x) { return quotient(x[0], x[1]); });
}

Outputs mean(NodeContext& node) {
  return zip(node, terms_of(node, Op::Add, Domain::Float), [&](Elements x) {
    return quotient(combined(Op::Add, x), static_cast<int64_t>(node.input_count()));
  });
}

/// With the sign of the divisor, even where it is zero.
Expr floored_remainder(Expr a, Expr b) {
  const Expr rest = binary(Op::Fmod, a, b);
  const Expr moved = select(eq(lt(rest, 0), lt(b, 0)), rest, rest + b);
  return select(eq(rest, 0), select(lt(b, 0), literal_like(b, -0.0), 0), moved);
}

Outputs modulo(NodeContext& node) {
  const bool truncates = node.flag("fmod");
  return zip(node, operands(node, Domain::Number, 2), [&](Elements x) {
    if (!is_float(x[0].type())) return make(truncates ? Op::TruncMod : Op::FloorMod, x);
    return truncates ? make(Op::Fmod, x) : floored_remainder(x[0], x[1]);
  });
}

/// Exact wherever the result fits its type. A negative power truncates, as a division does.
Value integer_power(NodeContext& node, const Value& base, const Value& exponent) {
  // Only the powers of 0, 1 and -1 still fit here, and for those the exponent's parity is enough.
  const int64_t most_factors = int64_t{8} * size_of(base.type);
  const Extents shape = broadcast_shape(base.shape, exponent.shape);
  return node.reduce(shape, Reducer::Prod, {most_factors}, [&](Indices i, Indices r) {
    const Expr x = broadcast(base, shape, i);
    const Expr y = broadcast(exponent, shape, i);
    const Expr size = make(Op::Abs, {cast(Type::F64, y)});
    const Expr longest = cast(Type::F64, floormod(y, 2)) * -1 + most_factors;
    const Expr factor = select(lt(y, 0), quotient(node.arena().integer(x.type(), 1), x), x);
    return select(lt(cast(Type::F64, r[0]), min(size, longest)), factor, 1);
  });
}

Outputs power(NodeContext& node) {
  const Value base = node.input(0, Domain::Number);
  const Value exponent = node.input(1, Domain::Number);
  if (!is_float(base.type) && !is_float(exponent.type)) {
    return {integer_power(node, base, exponent)};
  }
  std::optional<double> fixed;
  if (const auto known = node.builder().known(exponent); known && known->size() == 1) {
    fixed = is_float(exponent.type) ? known->float_at(0) : static_cast<double>(known->int_at(0));
  }
  // Only an f64 holds both of two different types.
  const Type type = base.type == exponent.type ? base.type : Type::F64;
  return zip(node, {base, exponent}, [&](Elements x) {
    if (is_float(base.type) && fixed && round_to(base.type, *fixed) == *fixed) {
      return raised(x[0], *fixed);
    }
    return as_type(base.type, binary(Op::Pow, as_type(type, x[0]), as_type(type, x[1])));
  });
}

/// NaN and the zeros stay as they are.
Outputs sign(NodeContext& node) {
  return map(node, Domain::Number, [](Expr x) {
    const Expr one = x.arena().number(x.type(), 1);
    return select(gt(x, 0), one, select(lt(x, 0), -one, x));
  });
}

Outputs error_function(NodeContext& node) {
  return map(node, node.opset() < 13 ? Domain::Number : Domain::Float, [](Expr x) {
    return through_float(x, [](Expr real) { return make(Op::Erf, {real}); });
  });
}

Outputs is_nan(NodeContext& node) {
  return map(node, Domain::Float, [](Expr x) { return ne(x, x); });
}

Outputs is_inf(NodeContext& node) {
  const bool negative = node.flag("detect_negative", true);
  const bool positive = node.flag("detect_positive", true);
  return map(node, Domain::Float, [&](Expr x) {
    if (!negative && !positive) return x.arena().boolean(false);
    return eq(negative && positive ? make(Op::Abs, {x}) : x,
              literal_like(x, positive ? HUGE_VAL : -HUGE_VAL));
  });
}

Outputs exclusive_or(NodeContext& node) {
  return zip(node, operands(node, Domain::Bool, 2), [](Elements x) { return ne(x[0], x[1]); });
}

Outputs where(NodeContext& node) {
  return zip(node, {node.input(0, Domain::Bool), node.input(1), node.input_like(2, 1)},
             [](Elements x) { return make(Op::Select, x); });
}

Outputs reciprocal(NodeContext& node) {
  return map(node, Domain::Float, [](Expr x) { return quotient(literal_like(x, 1), x); });
}

double largest_finite(Type type) {
  const int beyond = type == Type::F16 ? 16 : type == Type::F64 ? DBL_MAX_EXP : FLT_MAX_EXP;
  return std::ldexp(1 - std::ldexp(1.0, -precision(type)), beyond);
}

/// A limit of `Clip`: an attribute before opset 11, and since then an input. One that is left out
/// is the end of the type on that `side`, which holds back only an infinity: for integers, null.
Expr clip_limit(NodeContext& node, Type type, std::string_view name, size_t place, double side) {
  if (node.opset() < 11) return node.arena().floating(type, node.real(name, side * FLT_MAX));
  if (node.has_input(place)) return scalar_in(node.input_like(place, 0), name);
  return is_float(type) ? node.arena().floating(type, side * largest_finite(type)) : Expr();
}

Outputs clip(NodeContext& node) {
  const Value x = node.input(0, node.opset() < 12 ? Domain::Float : Domain::Number);
  const Expr low = clip_limit(node, x.type, "min", 1, -1);
  const Expr high = clip_limit(node, x.type, "max", 2, 1);
  return {node.compute(x.shape, [&](Indices i) {
    const Expr lifted = low ? max(x[i], low) : x[i];
    return high ? min(lifted, high) : lifted;
  })};
}

Outputs cast_to(NodeContext& node, Type type) {
  // These are about 8-bit floats.
  node.ignore("saturate");
  node.ignore("round_mode");
  return {node.converted(node.input(0), type)};
}

Outputs cast_by_code(NodeContext& node) {
  return cast_to(node, onnx_type(required(node.attribute<int64_t>("to"), "to")));
}

Outputs cast_like(NodeContext& node) {
  return cast_to(node, node.input(1).type);
}

using enum OnnxOperator::Halves;

constexpr auto elementwise_family = std::to_array<OnnxOperator>({
    {"Abs", direct<Op::Abs>},
    {"Add", direct<Op::Add>},
    {"And", direct<Op::And>},
    {"Cast", cast_by_code},
    {"CastLike", cast_like},
    {"Ceil", direct<Op::Ceil>},
    {"Clip", clip},
    {"Div", divide},
    {"Equal", direct<Op::Eq>},
    {"Erf", error_function},
    {"Exp", direct<Op::Exp>},
    {"Floor", direct<Op::Floor>},
    {"Greater", direct<Op::Gt>},
    {"GreaterOrEqual", direct<Op::Ge>},
    {"IsInf", is_inf},
    {"IsNaN", is_nan},
    {"Less", direct<Op::Lt>},
    {"LessOrEqual", direct<Op::Le>},
    {"Log", direct<Op::Log>},
    {"Max", variadic<Op::Max>},
    {"Mean", mean, InF32},
    {"Min", variadic<Op::Min>},
    {"Mod", modulo},
    {"Mul", direct<Op::Mul>},
    {"Neg", direct<Op::Neg>},
    {"Not", direct<Op::Not>},
    {"Or", direct<Op::Or>},
    {"Pow", power, InF32},
    {"Reciprocal", reciprocal},
    {"Round", direct<Op::Rint>},
    {"Sign", sign},
    {"Sqrt", direct<Op::Sqrt>},
    {"Sub", direct<Op::Sub>},
    {"Sum", variadic<Op::Add>, InF32},
    {"Where", where},
    {"Xor", exclusive_or},
});

}  // namespace

Outputs zip(NodeContext& node, const std::vector<Value>& values,
            const std::function<Expr(Elements)>& element) {
  Extents shape;
  for (const Value& value : values) shape = broadcast_shape(shape, value.shape);
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> elements(values.size());
    for (size_t k = 0; k < values.size(); ++k) elements[k] = broadcast(values[k], shape, i);
    return element(elements);
  })};
}

std::vector<Value> few_enough(std::vector<Value> values,
                              const std::function<Value(const std::vector<Value>&)>& join) {
  constexpr ptrdiff_t most = 64;
  while (std::ssize(values) > most) {
    std::vector<Value> joined;
    for (auto start = values.begin(); start != values.end();) {
      const auto end = start + std::min(most, values.end() - start);
      joined.push_back(join({std::exchange(start, end), end}));
    }
    values = std::move(joined);
  }
  return values;
}

std::vector<Value> operands(NodeContext& node, Domain domain, size_t count) {
  std::vector<Value> values = {node.input(0, domain)};
  while (values.size() < count) values.push_back(node.input_like(values.size(), 0));
  return values;
}

Outputs map(NodeContext& node, Domain domain, const std::function<Expr(Expr)>& function) {
  return zip(node, operands(node, domain, 1), [&](Elements x) { return function(x[0]); });
}

std::span<const OnnxOperator> elementwise_operators() {
  return elementwise_family;
}

}  // namespace tilesmith
