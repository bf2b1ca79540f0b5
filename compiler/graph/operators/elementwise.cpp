// output Y[n<2, c<8, x<5]: f32 = A[n, c, x] + B[c, 0]

#include <fmt/format.h>

#include "graph/operators.h"
#include "graph/operators/indexing.h"

namespace tilesmith {
namespace {

using Elements = std::span<const Expr>;

/// `element` gets one element of each of `values`, after broadcasting.
Outputs zip(NodeContext& node, const std::vector<Value>& values,
            const std::function<Expr(Elements)>& element) {
  Shape shape;
  for (const Value& value : values) shape = broadcast_shape(shape, value.shape);
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> elements(values.size());
    for (size_t k = 0; k < values.size(); ++k) elements[k] = broadcast(values[k], shape, i);
    return element(elements);
  })};
}

/// The first `count` inputs, which have one type.
std::vector<Value> operands(NodeContext& node, Domain domain, size_t count) {
  std::vector<Value> values = {node.input(0, domain)};
  while (values.size() < count) values.push_back(node.input_like(values.size(), 0));
  return values;
}

Outputs map(NodeContext& node, Domain domain, const std::function<Expr(Expr)>& function) {
  return zip(node, operands(node, domain, 1), [&](Elements x) { return function(x[0]); });
}

/// An operator that is one operation of the IR.
template <Op op>
Outputs direct(NodeContext& node) {
  const Operator& row = operator_of(op);
  return zip(node, operands(node, row.domain, row.arity), [](Elements x) { return make(op, x); });
}

/// As a tree, whose depth stays small however many inputs there are.
Expr combined(Op op, Elements x) {
  if (x.size() == 1) return x[0];
  const size_t half = (x.size() + 1) / 2;
  return make(op, {combined(op, x.first(half)), combined(op, x.subspan(half))});
}

template <Op op>
Outputs variadic(NodeContext& node) {
  return zip(node, operands(node, Domain::Number, node.input_count()),
             [](Elements x) { return combined(op, x); });
}

Outputs divide(NodeContext& node) {
  return zip(node, operands(node, Domain::Number, 2),
             [](Elements x) { return quotient(x[0], x[1]); });
}

Outputs exclusive_or(NodeContext& node) {
  return zip(node, operands(node, Domain::Bool, 2), [](Elements x) { return ne(x[0], x[1]); });
}

Outputs where(NodeContext& node) {
  return zip(node, {node.input(0, Domain::Bool), node.input(1), node.input_like(2, 1)},
             [](Elements x) { return make(Op::Select, x); });
}

Expr inverse(Expr x) {
  return quotient(literal_like(x, 1), x);
}

Outputs reciprocal(NodeContext& node) {
  return map(node, Domain::Float, inverse);
}

Outputs relu(NodeContext& node) {
  return map(node, Domain::Number, [](Expr x) { return max(x, 0); });
}

Outputs leaky_relu(NodeContext& node) {
  const double alpha = node.real("alpha", 0.01);
  return map(node, Domain::Float,
             [&](Expr x) { return select(lt(x, 0), x * literal_like(x, alpha), x); });
}

Outputs sigmoid(NodeContext& node) {
  return map(node, Domain::Float, [](Expr x) { return inverse(make(Op::Exp, {-x}) + 1); });
}

Expr ramp(Expr x, double slope, double offset) {
  return max(min(x * literal_like(x, slope) + literal_like(x, offset), 1), 0);
}

Outputs hard_sigmoid(NodeContext& node) {
  const double alpha = node.real("alpha", 0.2);
  const double beta = node.real("beta", 0.5);
  return map(node, Domain::Float, [&](Expr x) { return ramp(x, alpha, beta); });
}

Outputs hard_swish(NodeContext& node) {
  return map(node, Domain::Float, [](Expr x) { return x * ramp(x, 1.0 / 6, 0.5); });
}

/// A limit of `Clip`: an attribute before opset 11, and since then an input. Null if there is none.
Expr clip_limit(NodeContext& node, const Value& x, std::string_view name, size_t place) {
  if (node.opset() < 11) {
    const std::optional<double> limit = node.attribute<double>(name);
    return limit ? node.arena().floating(x.type, *limit) : Expr();
  }
  if (!node.has_input(place)) return {};
  const Value limit = node.input_like(place, 0);
  if (element_count(limit.shape) != 1) {
    throw InputError(fmt::format("`{}` is {}, and not a scalar", name, to_string(limit)));
  }
  return limit[std::vector(limit.rank(), node.arena().index(0))];
}

Outputs clip(NodeContext& node) {
  const Value x = node.input(0, node.opset() < 12 ? Domain::Float : Domain::Number);
  const Expr low = clip_limit(node, x, "min", 1);
  const Expr high = clip_limit(node, x, "max", 2);
  return {node.compute(x.shape, [&](Indices i) {
    const Expr raised = low ? max(x[i], low) : x[i];
    return high ? min(raised, high) : raised;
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

constexpr auto family = std::to_array<OnnxOperator>({
    {"Abs", direct<Op::Abs>},
    {"Add", direct<Op::Add>},
    {"And", direct<Op::And>},
    {"Cast", cast_by_code},
    {"CastLike", cast_like},
    {"Ceil", direct<Op::Ceil>},
    {"Clip", clip},
    {"Div", divide},
    {"Equal", direct<Op::Eq>},
    {"Erf", direct<Op::Erf>},
    {"Exp", direct<Op::Exp>},
    {"Floor", direct<Op::Floor>},
    {"Greater", direct<Op::Gt>},
    {"GreaterOrEqual", direct<Op::Ge>},
    {"HardSigmoid", hard_sigmoid, InF32},
    {"HardSwish", hard_swish, InF32},
    {"LeakyRelu", leaky_relu, InF32},
    {"Less", direct<Op::Lt>},
    {"LessOrEqual", direct<Op::Le>},
    {"Log", direct<Op::Log>},
    {"Max", variadic<Op::Max>},
    {"Min", variadic<Op::Min>},
    {"Mul", direct<Op::Mul>},
    {"Neg", direct<Op::Neg>},
    {"Not", direct<Op::Not>},
    {"Or", direct<Op::Or>},
    {"Reciprocal", reciprocal},
    {"Relu", relu},
    {"Sigmoid", sigmoid, InF32},
    {"Sqrt", direct<Op::Sqrt>},
    {"Sub", direct<Op::Sub>},
    {"Sum", variadic<Op::Add>, InF32},
    {"Tanh", direct<Op::Tanh>},
    {"Where", where},
    {"Xor", exclusive_or},
});

}  // namespace

std::span<const OnnxOperator> elementwise_operators() {
  return family;
}

}  // namespace tilesmith
