// Convolutions, pools and products.

#include <algorithm>

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

Edge image(GraphBuilder& graph, Domain domain) {
  return graph.operand({.domain = domain, .least_rank = 3, .may_be_empty = false});
}

int64_t draw_groups(GraphBuilder& graph, const Edge& x) {
  return graph.choices().pick<int64_t>({1, 1, 1, x.shape[1], draw_divisor(graph, x.shape[1])});
}

/// In each group.
int64_t draw_filters(GraphBuilder& graph, int64_t groups) {
  return groups > 1 ? graph.choices().pick({1, 1, 2, 3, 8, 9})
                    : graph.choices().pick({1, 2, 3, 8, 8, 9, 16, 17});
}

Edge draw_bias(GraphBuilder& graph, Type type, const Shape& shape) {
  return graph.choices().chance(1, 2) ? graph.weights(type, shape) : Edge();
}

/// As in real networks, where the graph passes look for it.
void maybe_normalize(GraphBuilder& graph, const Edge& result) {
  if (is_float(result.type) && graph.choices().chance(1, 3)) add_batch_normalization(graph, result);
}

/// Some come from bytes, as in a model that was quantized to pairs of nodes.
Edge draw_weights(GraphBuilder& graph, Type type, const Shape& shape) {
  if (type != Type::F32 || graph.opset() < 13 || !graph.choices().chance(1, 6))
    return graph.weights(type, shape);
  const Edge bytes = graph.weights(draw_byte(graph), shape);
  const Shape each = graph.choices().pick({Shape(), Shape{shape[0]}});
  return graph.add("DequantizeLinear",
                   {bytes, draw_scale(graph, each), draw_bias(graph, bytes.type, each)},
                   {{"axis", int64_t{0}}});
}

void convolution(GraphBuilder& graph, std::string_view op) {
  const bool is_quantized = op == "ConvInteger";
  Edge x = image(graph, is_quantized ? Any : Float);
  if (is_quantized) x = graph.converted(x, draw_byte(graph));
  auto [kernel, attributes] = draw_window(graph, x, true);
  const int64_t groups = draw_groups(graph, x);
  const int64_t filters = groups * draw_filters(graph, groups);
  attributes["group"] = groups;
  if (graph.choices().chance(1, 2)) attributes.erase("kernel_shape");
  const Edge w = draw_weights(graph, is_quantized ? draw_byte(graph) : x.type,
                              joined({filters, x.shape[1] / groups}, kernel));
  std::vector inputs = {x, w, draw_bias(graph, x.type, is_quantized ? Shape() : Shape{filters})};
  if (is_quantized)
    inputs.push_back(draw_bias(graph, w.type, graph.choices().pick({Shape(), Shape{filters}})));
  maybe_normalize(graph, graph.add(op, inputs, attributes));
}

void transposed_convolution(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = image(graph, Float);
  const size_t rank = x.rank() - 2;
  Shape kernel(rank);
  Integers strides(rank);
  Integers dilations(rank);
  Integers extra(rank);
  Integers pads(2 * rank);
  Shape result(rank);
  for (size_t d = 0; d < rank; ++d) {
    kernel[d] = choices.between(1, 4);
    strides[d] = choices.pick({1, 2, 2, 3});
    dilations[d] = choices.pick({1, 1, 1, 2, 3});
    extra[d] = choices.between(0, strides[d] - 1);
    result[d] = ((x.shape[d + 2] - 1) * strides[d]) + ((kernel[d] - 1) * dilations[d]) + 1;
    for (const size_t side : {d, rank + d}) {
      pads[side] = choices.between(0, std::min<int64_t>(result[d] - 1, 3));
      result[d] -= pads[side];
    }
  }
  const int64_t groups = draw_groups(graph, x);
  const int64_t filters = draw_filters(graph, groups);
  Attributes attributes = {{"strides", strides}, {"dilations", dilations}, {"group", groups}};
  maybe(graph, attributes, "output_padding", extra);
  maybe(graph, attributes, "kernel_shape", kernel);
  attributes.insert(choices.pick<Attributes::value_type>(
      {{"pads", pads},
       {"pads", pads},
       {"output_shape", result},
       {"auto_pad", draw_word(graph, {"SAME_UPPER", "SAME_LOWER", "VALID"})}}));
  maybe_normalize(graph, graph.add(op,
                                   {x, graph.weights(x.type, joined({x.shape[1], filters}, kernel)),
                                    draw_bias(graph, x.type, {groups * filters})},
                                   attributes));
}

void pool(GraphBuilder& graph, std::string_view op) {
  const bool is_max = op == "MaxPool";
  const Edge x = image(graph, is_max && graph.opset() >= 12 ? Number : Float);
  const int64_t dilations_since = is_max ? 10 : op == "LpPool" ? 18 : 19;
  Attributes attributes = draw_window(graph, x, graph.opset() >= dilations_since).second;
  maybe(graph, attributes, "ceil_mode", draw_flag(graph), op == "LpPool" ? 18 : 10);
  // Rounding up leaves room for a window that is larger than the padded input.
  if (integer_or(attributes, "ceil_mode", 0) == 1 && attributes.contains("pads") &&
      attributes.contains("strides") && !attributes.contains("dilations") &&
      graph.choices().chance(1, 2)) {
    const int64_t widest = x.shape[2] + std::get<Integers>(attributes["strides"])[0] - 1;
    if (widest <= 8) std::get<Integers>(attributes["kernel_shape"])[0] = widest;
  }
  if (op == "AveragePool") maybe(graph, attributes, "count_include_pad", draw_flag(graph));
  if (op == "LpPool") maybe(graph, attributes, "p", graph.choices().between(1, 4));
  if (is_max) maybe(graph, attributes, "storage_order", draw_flag(graph), 8);
  graph.add(op, {x}, attributes,
            is_max && graph.opset() >= 8 && graph.choices().chance(1, 4) ? 2 : 1);
}

void columns_to_image(GraphBuilder& graph, std::string_view op) {
  const Edge like = {.shape = graph.draw_shape(graph.choices().between(3, 5))};
  auto [kernel, attributes] = draw_window(graph, like, true);
  // It has no `auto_pad`.
  while (attributes.contains("auto_pad"))
    std::tie(kernel, attributes) = draw_window(graph, like, true);
  attributes.erase("kernel_shape");
  const auto listed = [&](const char* name) {
    return attributes.contains(name) ? std::get<Integers>(attributes[name])
                                     : Integers(kernel.size(), 1);
  };
  int64_t windows = 1;
  for (size_t d = 0; d < kernel.size(); ++d) {
    const int64_t padded =
        like.shape[d + 2] + listed("pads")[d] + listed("pads")[kernel.size() + d];
    windows *=
        ((padded - ((kernel[d] - 1) * listed("dilations")[d]) - 1) / listed("strides")[d]) + 1;
  }
  const Edge columns = graph.tensor(
      graph.draw_type(Float), {like.shape[0], like.shape[1] * element_count(kernel), windows});
  graph.add(op, {columns, graph.integers(slice_of(like.shape, 2)), graph.integers(kernel)},
            attributes);
}

void gemm(GraphBuilder& graph, std::string_view op) {
  const Edge a =
      graph.operand({graph.opset() >= 9 && graph.choices().chance(1, 5) ? Number : Float, 2, 2});
  Attributes attributes;
  for (const char* name : {"transA", "transB"}) maybe(graph, attributes, name, draw_flag(graph));
  for (const char* name : {"alpha", "beta"}) {
    maybe(graph, attributes, name,
          graph.choices().pick({1.0, 1.0, 1.0, is_float(a.type) ? 0.5 : 2.0,
                                is_float(a.type) || is_signed(a.type) ? -3.0 : 3.0, 0.0}));
  }
  const int64_t flipped = integer_or(attributes, "transA", 0);
  const int64_t columns = graph.draw_shape(1)[0];
  Shape b = {a.shape[1 - flipped], columns};
  if (integer_or(attributes, "transB", 0) == 1) std::ranges::reverse(b);
  const Shape c =
      graph.choices().pick({Shape{columns}, graph.draw_narrower({a.shape[flipped], columns})});
  maybe_normalize(graph, graph.add(op,
                                   {a, draw_weights(graph, a.type, b),
                                    graph.opset() < 11 ? graph.weights(a.type, c)
                                                       : draw_bias(graph, a.type, c)},
                                   attributes));
}

void matmul(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const bool is_quantized = op == "MatMulInteger";
  Edge a = graph.operand({Number, is_quantized ? 2 : 1});
  if (is_quantized) a = graph.converted(a, draw_byte(graph));
  Shape shape = {a.shape.back()};
  if (is_quantized || !choices.chance(1, 6)) {
    const Shape batch =
        a.rank() > 1 ? slice_of(a.shape, 0, a.rank() - 2) : graph.draw_shape(choices.between(0, 1));
    shape = joined(choices.chance(1, 2) ? graph.draw_narrower(batch) : Shape(),
                   {a.shape.back(), graph.draw_shape(1)[0]});
  }
  const Edge b = graph.tensor(is_quantized ? draw_byte(graph) : a.type, shape);
  std::vector inputs = {a, b};
  if (is_quantized) {
    const Shape rows =
        a.rank() == 2 ? Shape{a.shape[0]} : joined(slice_of(a.shape, 0, a.rank() - 1), {1});
    inputs.push_back(draw_bias(graph, a.type, choices.pick({Shape(), rows})));
    inputs.push_back(draw_bias(graph, b.type, b.rank() == 2 ? Shape{shape.back()} : Shape()));
  }
  graph.add(op, inputs);
}

void einsum(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  std::vector inputs = {graph.operand({Number, 1, 4})};
  const Edge first = inputs[0];
  const int64_t unnamed = choices.chance(1, 3) ? choices.between(0, first.rank()) : -1;
  const std::string lead = unnamed < 0 ? "" : "...";
  std::map<char, int64_t> extents;
  std::string equation = lead;
  for (const int64_t extent : slice_of(first.shape, std::max<int64_t>(unnamed, 0))) {
    const auto same = std::ranges::find(extents, extent, [](auto& entry) { return entry.second; });
    const bool is_diagonal = same != extents.end() && choices.chance(1, 2);
    equation += is_diagonal ? same->first : "kiBj"[extents.size()];
    extents[equation.back()] = extent;
  }
  for (int64_t more = choices.between(0, 2); more > 0; --more) {
    extents.emplace(choices.pick({'z', 'A'}), choices.between(1, 5));
    equation += ", ";
    Shape shape;
    for (const auto& [letter, extent] : extents) {
      if (!choices.chance(1, 2)) continue;
      equation += letter;
      shape.push_back(extent);
    }
    inputs.push_back(graph.tensor(first.type, shape));
  }
  if (choices.chance(3, 4)) {
    std::string result;
    for (const auto& [letter, extent] : extents) {
      if (equation.contains(letter) && choices.chance(1, 2))
        result.insert(choices.below(result.size() + 1), 1, letter);
    }
    equation += " -> " + lead + result;
  }
  graph.add(op, inputs, {{"equation", equation}});
}

constexpr auto contraction_table = std::to_array<Recipe>({
    {"AveragePool", pool, 7, 6},
    {"Col2Im", columns_to_image, 18},
    {"Conv", convolution, 7, 24},
    {"ConvInteger", convolution, 10},
    {"ConvTranspose", transposed_convolution, 7, 8},
    {"Einsum", einsum, 12, 4},
    {"Gemm", gemm, 7, 6},
    {"LpPool", pool},
    {"MatMul", matmul, 7, 8},
    {"MatMulInteger", matmul, 10},
    {"MaxPool", pool, 7, 6},
});

}  // namespace

std::pair<Shape, Attributes> draw_window(GraphBuilder& graph, const Edge& x, bool may_dilate) {
  Choices& choices = graph.choices();
  const size_t rank = x.rank() - 2;
  const std::string padding =
      choices.pick({"NOTSET", "NOTSET", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  const bool dilates = may_dilate && choices.chance(1, 3);
  Shape kernel(rank);
  Integers strides(rank);
  Integers dilations(rank, 1);
  Integers pads(2 * rank);
  for (size_t d = 0; d < rank; ++d) {
    kernel[d] = choices.pick({1, 2, 3, 3, 4, 5});
    strides[d] = choices.pick({1, 1, 1, 2, 2, 3});
    if (dilates) dilations[d] = choices.between(1, 3);
    if (padding == "NOTSET") {
      for (const size_t side : {d, rank + d})
        pads[side] = choices.between(0, kernel[d] - (choices.chance(1, 8) ? 0 : 1));
    }
    if (padding.starts_with("SAME")) continue;
    kernel[d] =
        std::min(kernel[d], ((x.shape[d + 2] + pads[d] + pads[rank + d] - 1) / dilations[d]) + 1);
  }
  Attributes attributes = {{"kernel_shape", kernel}};
  maybe(graph, attributes, "strides", strides);
  if (dilates) attributes["dilations"] = dilations;
  if (padding == "NOTSET") {
    attributes["pads"] = pads;
  } else {
    attributes["auto_pad"] = padding;
  }
  return {kernel, attributes};
}

std::span<const Recipe> contraction_recipes() {
  return contraction_table;
}

}  // namespace tilesmith::fuzz
