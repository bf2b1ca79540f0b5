// Nodes that quantizers emit.

#include <algorithm>

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"
#include "support/rounding.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

Edge byte_operand(GraphBuilder& graph, const Wanted& wanted) {
  const Edge x = graph.operand(wanted);
  return x.type == Type::U8 || x.type == Type::I8 ? x : graph.tensor(draw_byte(graph), x.shape);
}

/// A scale and a zero point for tensors of this type.
std::vector<Edge> draw_grid(GraphBuilder& graph, Type type, const Shape& shape = {}) {
  return {draw_scale(graph, shape), graph.weights(type, shape)};
}

std::vector<Edge> with_grid(GraphBuilder& graph, const Edge& x, const Shape& shape = {}) {
  return joined({x}, draw_grid(graph, x.type, shape));
}

/// For a sum of products of bytes, which the scales of its factors would saturate.
std::vector<Edge> draw_coarse_grid(GraphBuilder& graph, Type type) {
  return {graph.numbers(Type::F32, {}, {graph.choices().pick({0.0713, 0.937})}),
          graph.weights(type, {})};
}

void dynamic_quantization(GraphBuilder& graph, std::string_view op) {
  graph.add(op, {graph.converted(graph.operand({.may_be_empty = false}), Type::F32)}, {}, 3);
}

void qlinear_convolution(GraphBuilder& graph, std::string_view op) {
  const Edge x = byte_operand(graph, {Any, 3, 5, false});
  auto [kernel, attributes] = draw_window(graph, x, true);
  const int64_t groups = draw_divisor(graph, x.shape[1]);
  const Shape filters = {groups * graph.choices().pick({1, 2, 9})};
  attributes["group"] = groups;
  const Edge w = graph.weights(draw_byte(graph), joined({filters[0], x.shape[1] / groups}, kernel));
  std::vector inputs = with_grid(graph, x);
  inputs = joined(inputs, with_grid(graph, w, graph.choices().pick({Shape(), filters})));
  inputs = joined(inputs, draw_coarse_grid(graph, x.type));
  if (graph.choices().chance(1, 2))
    inputs.push_back(graph.numbers(Type::I32, filters, {-900, 37, 2000}));
  graph.add(op, inputs, attributes);
}

/// `A`, `B`, and the shape of the scales of `B`.
std::tuple<Edge, Edge, Shape> draw_byte_factors(GraphBuilder& graph, int64_t most_rank) {
  const Edge a = byte_operand(graph, {Any, 2, most_rank, false});
  const Shape columns = graph.draw_shape(1);
  const Edge b = graph.weights(draw_byte(graph), {a.shape.back(), columns[0]});
  return {a, b, graph.choices().pick({Shape(), columns})};
}

void qlinear_product(GraphBuilder& graph, std::string_view op) {
  const auto [a, b, each] = draw_byte_factors(graph, 4);
  std::vector inputs = with_grid(graph, a);
  inputs = joined(inputs, with_grid(graph, b, each));
  graph.add(op, joined(inputs, draw_coarse_grid(graph, a.type)));
}

/// Of the whole tensor, or perhaps of each index along `axis`.
Edge dequantized(GraphBuilder& graph, const Edge& x, std::optional<int64_t> axis = {}) {
  Choices& choices = graph.choices();
  const bool is_by_axis = axis && graph.opset() >= 13 && choices.chance(1, 2);
  const Shape shape = is_by_axis ? Shape{x.shape[*axis]} : Shape();
  std::vector inputs = with_grid(graph, x, shape);
  // Those at which a correction for the zero point falls away.
  if (choices.chance(1, 2))
    inputs.back() =
        graph.numbers(x.type, shape, {choices.pick({0.0, x.type == Type::U8 ? 128.0 : -128.0})});
  if (choices.chance(1, 6)) inputs.pop_back();
  return graph.add("DequantizeLinear", inputs,
                   is_by_axis ? Attributes{{"axis", *axis}} : Attributes());
}

/// As a quantizer leaves the result of each node.
void perhaps_requantize(GraphBuilder& graph, const Edge& y) {
  if (graph.choices().chance(1, 2)) return;
  const std::vector grid = draw_coarse_grid(graph, draw_byte(graph));
  graph.add("DequantizeLinear", joined({graph.add("QuantizeLinear", joined({y}, grid))}, grid));
}

void dequantized_convolution(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = byte_operand(graph, {Any, 3, 5, false});
  auto [kernel, attributes] = draw_window(graph, x, true);
  const int64_t groups = choices.chance(2, 3) ? 1 : draw_divisor(graph, x.shape[1]);
  attributes["group"] = groups;
  const Edge w =
      graph.weights(draw_byte(graph),
                    joined({groups * choices.pick({1, 2, 9, 17}), x.shape[1] / groups}, kernel));
  // A scale for each channel cannot leave the sum.
  const Edge data = choices.chance(1, 8) ? dequantized(graph, x, 1) : dequantized(graph, x);
  const Edge weights = dequantized(graph, w, choices.pick({0, 0, 0, 1}));
  perhaps_requantize(graph, graph.add(op, {data, weights}, attributes));
}

void dequantized_product(GraphBuilder& graph, std::string_view op) {
  const auto [a, b, each] = draw_byte_factors(graph, 4);
  const Edge rows = dequantized(graph, a, graph.choices().between(0, a.rank() - 1));
  const Edge columns = dequantized(graph, b, graph.choices().pick({1, 1, 1, 0}));
  perhaps_requantize(graph, graph.add(op, {rows, columns}));
}

void quantized_gemm(GraphBuilder& graph, std::string_view op) {
  auto [a, b, each] = draw_byte_factors(graph, 2);
  const Shape columns = {b.shape[1]};
  Attributes attributes;
  maybe(graph, attributes, "alpha", graph.choices().pick({1.0, 0.5}));
  for (const auto& [name, factor] : {std::pair("transA", &a), std::pair("transB", &b)}) {
    maybe(graph, attributes, name, draw_flag(graph));
    if (integer_or(attributes, name, 0) == 1)
      *factor = graph.tensor(factor->type, {factor->shape[1], factor->shape[0]});
  }
  std::vector inputs = with_grid(graph, a);
  inputs = joined(inputs, with_grid(graph, b, each));
  inputs.push_back(graph.choices().chance(1, 2) ? graph.numbers(Type::I32, columns, {-900, 37})
                                                : Edge());
  if (graph.choices().chance(1, 2)) inputs = joined(inputs, draw_coarse_grid(graph, a.type));
  graph.add(op, inputs, attributes);
}

void product_to_float(GraphBuilder& graph, std::string_view op) {
  const auto [a, b, each] = draw_byte_factors(graph, 4);
  const auto perhaps = [&](Type type, const Shape& shape) {
    return graph.choices().chance(2, 3) ? graph.weights(type, shape) : Edge();
  };
  std::vector inputs =
      op.contains("Dynamic")
          ? std::vector{graph.tensor(Type::F32, a.shape), b, draw_scale(graph, each)}
          : std::vector{a, b, draw_scale(graph), draw_scale(graph, each), perhaps(a.type, {})};
  graph.add(op, joined(inputs, {perhaps(b.type, each), perhaps(Type::F32, {b.shape[1]})}));
}

void product_of_few_bits(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge a = graph.converted(graph.operand({Float, 1, 3, false}),
                                 choices.pick({Type::F32, Type::F32, Type::F16}));
  const int64_t bits = choices.pick({4, 4, 8, 2});
  const int64_t block = choices.pick({16, 32});
  const int64_t columns = choices.pick({1, 3, 8, 33});
  const int64_t blocks = ceil_div(a.shape.back(), block);
  const uint64_t zeros = choices.below(3);
  graph.add(op,
            {a, graph.weights(Type::U8, {columns, blocks, block * bits / 8}),
             graph.numbers(a.type, choices.pick<Shape>({{columns, blocks}, {columns * blocks}}),
                           {0.5, -0.013, 0.07}),
             zeros == 0   ? Edge()
             : zeros == 1 ? graph.weights(Type::U8, {columns, ceil_div(blocks * bits, 8)})
                          : graph.numbers(a.type, {columns, blocks}, {1, 2.5}),
             Edge(), choices.chance(1, 2) ? graph.weights(a.type, {columns}) : Edge()},
            {{"K", a.shape.back()}, {"N", columns}, {"bits", bits}, {"block_size", block}});
}

void contributed_quantization(GraphBuilder& graph, std::string_view op) {
  const Type stored = graph.choices().pick({Type::U8, Type::I8, Type::U16, Type::I16});
  const Edge x = graph.converted(graph.operand({Any, 1, 5, false}),
                                 op.contains("Dequantize") ? stored : Type::F32);
  const int64_t axis = graph.choices().between(0, x.rank() - 1);
  graph.add(
      op,
      joined({x}, draw_grid(graph, stored, graph.choices().pick({Shape(), Shape{x.shape[axis]}}))),
      {{"axis", axis}});
}

void qlinear_unary(GraphBuilder& graph, std::string_view op) {
  const bool is_pool = op.ends_with("Pool");
  const Edge x = byte_operand(graph, {Any, is_pool ? 3 : 1, 5, false});
  Attributes attributes;
  if (op.ends_with("LeakyRelu")) maybe(graph, attributes, "alpha", 0.3);
  if (op.ends_with("Softmax"))
    attributes = {{"axis", graph.draw_axis(x.rank())}, {"opset", graph.opset()}};
  const bool has_channels_last = is_pool && graph.choices().chance(1, 3);
  if (op.ends_with("QLinearAveragePool")) {
    Edge planar = x;
    if (has_channels_last)
      std::rotate(planar.shape.begin() + 1, planar.shape.end() - 1, planar.shape.end());
    attributes = draw_window(graph, planar, false).second;
    for (const char* name : {"ceil_mode", "count_include_pad"})
      maybe(graph, attributes, name, draw_flag(graph));
  }
  if (has_channels_last) attributes["channels_last"] = int64_t{1};
  const std::vector inputs = with_grid(graph, x);
  graph.add(op,
            joined(inputs,
                   op.ends_with("Softmax")
                       ? std::vector{graph.numbers(Type::F32, {}, {1.0 / 256}),
                                     graph.numbers(x.type, {}, {x.type == Type::U8 ? 0.0 : -128.0})}
                       : draw_grid(graph, x.type)),
            attributes);
}

void qlinear_binary(GraphBuilder& graph, std::string_view op) {
  const Edge a = byte_operand(graph, {Any, 1, 5, false});
  const bool joins = op.ends_with("Concat");
  std::vector inputs = with_grid(graph, a);
  inputs = joined(
      inputs,
      with_grid(graph, graph.tensor(a.type, joins ? a.shape : graph.draw_narrower(a.shape))));
  const std::vector result = draw_grid(graph, a.type);
  if (joins) {
    graph.add(op, joined(result, inputs), {{"axis", graph.draw_axis(a.rank())}});
    return;
  }
  if (op.ends_with("Where")) inputs.insert(inputs.begin(), graph.tensor(Type::Bool, a.shape));
  graph.add(op, joined(inputs, result));
}

constexpr auto quantized_table = std::to_array<Recipe>({
    {"Conv", dequantized_convolution, 10},
    {"DynamicQuantizeLinear", dynamic_quantization, 11},
    {"MatMul", dequantized_product, 10},
    {"QLinearConv", qlinear_convolution, 10},
    {"QLinearMatMul", qlinear_product, 10},
    {"com.microsoft.DequantizeLinear", contributed_quantization, 7, 1},
    {"com.microsoft.DynamicQuantizeMatMul", product_to_float, 7, 1},
    {"com.microsoft.MatMulIntegerToFloat", product_to_float, 7, 1},
    {"com.microsoft.MatMulNBits", product_of_few_bits},
    {"com.microsoft.QGemm", quantized_gemm, 7, 1},
    {"com.microsoft.QLinearAdd", qlinear_binary, 7, 1},
    {"com.microsoft.QLinearAveragePool", qlinear_unary, 7, 1},
    {"com.microsoft.QLinearConcat", qlinear_binary, 7, 1},
    {"com.microsoft.QLinearGlobalAveragePool", qlinear_unary, 7, 1},
    {"com.microsoft.QLinearLeakyRelu", qlinear_unary, 7, 1},
    {"com.microsoft.QLinearMul", qlinear_binary, 7, 1},
    {"com.microsoft.QLinearSigmoid", qlinear_unary, 7, 1},
    {"com.microsoft.QLinearSoftmax", qlinear_unary, 7, 1},
    {"com.microsoft.QLinearWhere", qlinear_binary, 7, 1},
    {"com.microsoft.QuantizeLinear", contributed_quantization, 7, 1},
});

}  // namespace

std::span<const Recipe> quantized_recipes() {
  return quantized_table;
}

}  // namespace tilesmith::fuzz
