// Nodes that go element by element, and those that make a tensor out of nothing.

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"
#include "support/rounding.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

template <Domain domain>
void unary(GraphBuilder& graph, std::string_view op) {
  graph.add(op, {graph.operand({domain})});
}

/// Either operand may be broadcast.
std::vector<Edge> operand_pair(GraphBuilder& graph, Domain domain) {
  const Edge a = graph.operand({domain});
  Shape shape = graph.draw_narrower(a.shape);
  const size_t lead = a.shape.size() - shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (a.shape[lead + axis] == 1 && graph.choices().chance(1, 4)) shape[axis] = 3;
  }
  const Edge b = graph.tensor(a.type, shape);
  return graph.choices().chance(1, 3) ? std::vector{b, a} : std::vector{a, b};
}

template <Domain domain>
void two_operands(GraphBuilder& graph, std::string_view op) {
  graph.add(op, operand_pair(graph, domain));
}

template <Domain domain>
void variadic(GraphBuilder& graph, std::string_view op) {
  std::vector<Edge> inputs = {graph.operand({domain})};
  const Edge first = inputs[0];
  for (int64_t more = graph.choices().between(0, 3); more > 0; --more) {
    inputs.push_back(graph.tensor(
        first.type, graph.opset() < 8 ? first.shape : graph.draw_narrower(first.shape)));
  }
  graph.add(op, inputs);
}

void activation(GraphBuilder& graph, std::string_view op) {
  const auto number = [&] { return graph.choices().pick({0.5, 2.0, 0.1, 1.0, -1.5}); };
  Attributes attributes;
  maybe(graph, attributes, op == "Shrink" ? "bias" : "alpha", number());
  if (op == "Selu") maybe(graph, attributes, "gamma", number());
  if (op == "HardSigmoid") maybe(graph, attributes, "beta", number());
  if (op == "Shrink") maybe(graph, attributes, "lambd", number());
  graph.add(op, {graph.operand({op == "Shrink" ? Number : Float})}, attributes);
}

void gelu(GraphBuilder& graph, std::string_view op) {
  Attributes attributes;
  maybe(graph, attributes, "approximate", draw_word(graph, {"none", "tanh"}));
  graph.add(op, {graph.operand({Float})}, attributes);
}

void parametric_relu(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Number});
  graph.add(op, {x, graph.tensor(x.type, graph.draw_narrower(x.shape))});
}

void is_inf(GraphBuilder& graph, std::string_view op) {
  Attributes attributes;
  maybe(graph, attributes, "detect_negative", draw_flag(graph));
  maybe(graph, attributes, "detect_positive", draw_flag(graph));
  graph.add(op, {graph.operand({Float})}, attributes);
}

void shift(GraphBuilder& graph, std::string_view op) {
  graph.add(op, operand_pair(graph, Integer), {{"direction", draw_word(graph, {"LEFT", "RIGHT"})}});
}

void modulo(GraphBuilder& graph, std::string_view op) {
  const std::vector<Edge> inputs = operand_pair(graph, Number);
  const bool must_truncate = is_float(inputs[0].type) && graph.opset() < 28;
  graph.add(op, inputs, {{"fmod", must_truncate ? int64_t{1} : draw_flag(graph)}});
}

void power(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({graph.opset() < 12 ? Float : Number});
  const Type type = graph.opset() >= 12 && choices.chance(1, 3) ? graph.draw_type(Number) : x.type;
  graph.add(op, {x, choices.chance(1, 2)
                        ? graph.numbers(type, {}, {choices.pick({2.0, 3.0, 1.0, 0.5, 0.0})})
                        : graph.tensor(type, graph.draw_narrower(x.shape))});
}

void clip(GraphBuilder& graph, std::string_view op) {
  std::vector<Edge> inputs = {graph.operand({graph.opset() < 12 ? Float : Number})};
  Attributes attributes;
  for (const char* limit : {"min", "max"}) {
    if (graph.opset() < 11) {
      maybe(graph, attributes, limit, graph.choices().pick({-1.0, 0.0, 0.5, 6.0}));
    } else {
      inputs.push_back(graph.choices().chance(2, 3) ? graph.tensor(inputs[0].type, {}) : Edge());
    }
  }
  graph.add(op, inputs, attributes);
}

void where(GraphBuilder& graph, std::string_view op) {
  const std::vector<Edge> sides = operand_pair(graph, Any);
  graph.add(op,
            {graph.tensor(Type::Bool, graph.draw_narrower(sides[0].shape)), sides[0], sides[1]});
}

/// They are for 8-bit floats, and change no other type.
Attributes draw_saturation(GraphBuilder& graph) {
  Attributes attributes;
  maybe(graph, attributes, "saturate", draw_flag(graph), 19);
  maybe(graph, attributes, "round_mode", draw_word(graph, {"up", "down", "nearest"}), 24);
  return attributes;
}

void cast_to(GraphBuilder& graph, std::string_view op) {
  Attributes attributes = draw_saturation(graph);
  attributes["to"] = int64_t{onnx_code(graph.draw_type(Any))};
  graph.add(op, {graph.operand({})}, attributes);
}

void cast_like(GraphBuilder& graph, std::string_view op) {
  graph.add(op, {graph.operand({}), graph.weights(graph.draw_type(Any), {1})},
            draw_saturation(graph));
}

/// One scale for all, for each index along an axis, or for each block along it.
void quantization(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Type stored = graph.opset() < 21 ? choices.pick({Type::U8, Type::I8})
                                         : choices.pick({Type::U8, Type::I8, Type::U16, Type::I16});
  const Type real =
      graph.opset() < 19 ? Type::F32 : choices.pick({Type::F32, Type::F32, Type::F16});
  const Edge x = graph.converted(graph.operand({}), op == "QuantizeLinear" ? real : stored);
  Attributes attributes;
  Shape shape;
  if (graph.opset() >= 13 && x.rank() > 0 && choices.chance(2, 3)) {
    const int64_t axis = graph.draw_axis(x.rank());
    attributes["axis"] = axis;
    shape = {x.shape[axis_in(axis, x.rank())]};
    if (graph.opset() >= 21 && choices.chance(1, 2)) {
      const int64_t block = choices.between(1, 5);
      attributes["block_size"] = block;
      shape = x.shape;
      int64_t& extent = shape[axis_in(axis, x.rank())];
      extent = ceil_div(extent, block);
    }
  }
  if (op == "QuantizeLinear") {
    maybe(graph, attributes, "saturate", draw_flag(graph), 19);
    maybe(graph, attributes, "output_dtype", int64_t{onnx_code(stored)}, 21);
    maybe(graph, attributes, "precision", int64_t{onnx_code(choices.pick({real, Type::F32}))}, 23);
  } else {
    maybe(graph, attributes, "output_dtype", int64_t{onnx_code(choices.pick({real, Type::F32}))},
          23);
  }
  graph.add(op,
            {x, graph.numbers(real, shape, {0.5, 2, 0.013}),
             choices.chance(2, 3) ? graph.weights(stored, shape) : Edge()},
            attributes);
}

void constant(GraphBuilder& graph, std::string_view op) {
  graph.add(op, {},
            {graph.choices().pick<Attributes::value_type>(
                {{"value_int", int64_t{3}},
                 {"value_float", 0.25},
                 {"value_ints", Integers{2, -1}},
                 {"value_floats", std::vector{1.5, 0.0, 7.0}}})});
}

void constant_of_shape(GraphBuilder& graph, std::string_view op) {
  Array value(graph.draw_type(Any), {1});
  value.set_int(0, graph.choices().between(0, 1));
  Attributes attributes;
  maybe(graph, attributes, "value", value);
  graph.add(op, {graph.add("Shape", {graph.operand({})})}, attributes);
}

void shape_of(GraphBuilder& graph, std::string_view op) {
  Attributes attributes;
  for (const char* limit : {"start", "end"})
    maybe(graph, attributes, limit, graph.choices().between(-6, 6), 15);
  graph.add(op, {graph.operand({})}, attributes);
}

void eye_like(GraphBuilder& graph, std::string_view op) {
  Attributes attributes;
  maybe(graph, attributes, "k", graph.choices().between(-4, 4));
  maybe(graph, attributes, "dtype", int64_t{onnx_code(graph.draw_type(Any))});
  graph.add(op, {graph.operand({Any, 2, 2})}, attributes);
}

void range(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Type type =
      choices.pick({Type::I64, Type::F32, Type::F32, Type::I32, Type::I16, Type::F64});
  const auto number = [&](std::initializer_list<double> values) {
    return graph.numbers(type, {}, {choices.pick(values)});
  };
  if (is_float(type) && choices.chance(1, 2)) {
    // The limit is about a whole number of steps away, and rounding decides on which side.
    const double start = choices.pick({0.0, 0.0, 0.1, -0.3});
    const double delta = choices.pick({0.1, 0.2, 0.3, 0.7, -0.1});
    const double limit = start + (delta * static_cast<double>(choices.between(1, 12)));
    graph.add(op, {number({start}), number({limit}), number({delta})});
    return;
  }
  graph.add(op, {number({0, -3, 2.5, 9}), number({7, 0, -8, 12.1}), number({1, 2, -1, -3, 1.3})});
}

constexpr auto pointwise_table = std::to_array<Recipe>({
    {"Abs", unary<Number>},
    {"Acos", unary<Float>, 7, 1},
    {"Acosh", unary<Float>, 9, 1},
    {"Add", two_operands<Number>, 7, 10},
    {"And", two_operands<Bool>, 7, 1},
    {"Asin", unary<Float>, 7, 1},
    {"Asinh", unary<Float>, 9, 1},
    {"Atan", unary<Float>, 7, 1},
    {"Atanh", unary<Float>, 9, 1},
    {"BitShift", shift, 11},
    {"BitwiseAnd", two_operands<Integer>, 18, 1},
    {"BitwiseNot", unary<Integer>, 18},
    {"BitwiseOr", two_operands<Integer>, 18, 1},
    {"BitwiseXor", two_operands<Integer>, 18, 1},
    {"Cast", cast_to},
    {"CastLike", cast_like, 15},
    {"Ceil", unary<Float>, 7, 1},
    {"Celu", activation, 12},
    {"Clip", clip},
    {"Constant", constant, 12, 1},
    {"ConstantOfShape", constant_of_shape, 9},
    {"Cos", unary<Float>, 7, 1},
    {"Cosh", unary<Float>, 9, 1},
    {"DequantizeLinear", quantization, 10},
    {"Div", two_operands<Number>},
    {"Elu", activation},
    {"Equal", two_operands<Any>},
    {"Erf", unary<Float>, 9, 1},
    {"Exp", unary<Float>, 7, 1},
    {"EyeLike", eye_like, 9},
    {"Floor", unary<Float>, 7, 1},
    {"Gelu", gelu, 20},
    {"Greater", two_operands<Number>},
    {"GreaterOrEqual", two_operands<Number>, 12},
    {"HardSigmoid", activation},
    {"HardSwish", unary<Float>, 14},
    {"Identity", unary<Any>},
    {"IsInf", is_inf, 10},
    {"IsNaN", unary<Float>, 9, 1},
    {"LeakyRelu", activation},
    {"Less", two_operands<Number>},
    {"LessOrEqual", two_operands<Number>, 12},
    {"Log", unary<Float>, 7, 1},
    {"Max", variadic<Number>},
    {"Mean", variadic<Float>},
    {"Min", variadic<Number>},
    {"Mish", unary<Float>, 18},
    {"Mod", modulo, 10},
    {"Mul", two_operands<Number>, 7, 5},
    {"Neg", unary<Number>},
    {"Not", unary<Bool>},
    {"Or", two_operands<Bool>, 7, 1},
    {"PRelu", parametric_relu},
    {"Pow", power},
    {"QuantizeLinear", quantization, 10},
    {"Range", range, 11, 5},
    {"Reciprocal", unary<Float>, 7, 1},
    {"Relu", unary<Number>, 7, 8},
    {"Round", unary<Float>, 11},
    {"Selu", activation},
    {"Shape", shape_of},
    {"Shrink", activation, 9},
    {"Sigmoid", unary<Float>, 7, 1},
    {"Sign", unary<Number>, 9},
    {"Sin", unary<Float>, 7, 1},
    {"Sinh", unary<Float>, 9, 1},
    {"Size", unary<Any>},
    {"Softplus", unary<Float>, 7, 1},
    {"Softsign", unary<Float>, 7, 1},
    {"Sqrt", unary<Float>, 7, 1},
    {"Sub", two_operands<Number>, 7, 5},
    {"Sum", variadic<Float>},
    {"Swish", activation, 24},
    {"Tan", unary<Float>, 7, 1},
    {"Tanh", unary<Float>, 7, 1},
    {"ThresholdedRelu", activation, 10},
    {"Where", where, 9},
    {"Xor", two_operands<Bool>, 7, 1},
});

}  // namespace

std::span<const Recipe> pointwise_recipes() {
  return pointwise_table;
}

}  // namespace tilesmith::fuzz
