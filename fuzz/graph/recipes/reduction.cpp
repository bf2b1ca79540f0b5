// Nodes that reduce or normalize along axes.

#include "driver/inputs.h"
#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

template <Domain domain>
void reduce(GraphBuilder& graph, std::string_view op) {
  const int64_t moved = op == "ReduceSum" ? 13 : 18;
  std::vector<Edge> inputs = {graph.operand({domain})};
  Attributes attributes;
  const Integers axes = graph.draw_axes(inputs[0].rank());
  if (!axes.empty() || (graph.opset() >= moved && graph.choices().chance(1, 2))) {
    pass_list(graph, inputs, attributes, "axes", moved, axes);
  }
  maybe(graph, attributes, "keepdims", draw_flag(graph));
  maybe(graph, attributes, "noop_with_empty_axes", draw_flag(graph), moved);
  const Edge result = graph.add(op, inputs, attributes);
  if (op == "ReduceMean" && result.rank() == inputs[0].rank() && graph.choices().chance(1, 2))
    graph.add("Sub", {inputs[0], result});
}

void find_index(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({.domain = Number, .least_rank = 1, .may_be_empty = false});
  Attributes attributes;
  maybe(graph, attributes, "axis", graph.draw_axis(x.rank()));
  maybe(graph, attributes, "keepdims", draw_flag(graph));
  maybe(graph, attributes, "select_last_index", draw_flag(graph), 12);
  graph.add(op, {x}, attributes);
}

void global_pool(GraphBuilder& graph, std::string_view op) {
  graph.add(op, {graph.operand({Float, 3})});
}

void cumulative(GraphBuilder& graph, std::string_view op) {
  // Only many columns are cut into strips.
  Choices& choices = graph.choices();
  const Edge x =
      choices.chance(1, 8)
          ? graph.input(graph.draw_type(Number), {choices.between(1, 3), choices.between(256, 300)})
          : graph.operand({Number, 1});
  Attributes attributes;
  maybe(graph, attributes, "exclusive", draw_flag(graph));
  maybe(graph, attributes, "reverse", draw_flag(graph));
  const auto axis = static_cast<double>(graph.draw_axis(x.rank()));
  graph.add(op, {x, graph.numbers(Type::I32, {}, {axis})}, attributes);
}

void along_axis(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Float, 1});
  Attributes attributes;
  if (x.rank() < 2 || graph.choices().chance(3, 4)) attributes["axis"] = graph.draw_axis(x.rank());
  if (op == "LpNormalization") maybe(graph, attributes, "p", graph.choices().between(1, 2));
  graph.add(op, {x}, attributes);
}

Attributes draw_epsilon(GraphBuilder& graph) {
  Attributes attributes;
  maybe(graph, attributes, "epsilon", graph.choices().pick({1.0, 1e-3, 0.25}));
  return attributes;
}

void maybe_stash(GraphBuilder& graph, Attributes& attributes, int64_t since) {
  const Type type = graph.choices().pick({Type::F32, Type::F32, Type::F32, Type::F64});
  maybe(graph, attributes, "stash_type", int64_t{onnx_code(type)}, since);
}

void batch_normalization(GraphBuilder& graph, std::string_view /*op*/) {
  add_batch_normalization(graph, graph.operand({Float, 2}));
}

void group_normalization(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Float, 3});
  Attributes attributes = draw_epsilon(graph);
  Shape channels = {x.shape[1]};
  if (op == "GroupNormalization") {
    const int64_t groups = draw_divisor(graph, x.shape[1]);
    attributes["num_groups"] = groups;
    if (graph.opset() < 21) channels = {groups};
    maybe_stash(graph, attributes, 21);
  }
  graph.add(op, {x, graph.weights(x.type, channels), graph.weights(x.type, channels)}, attributes);
}

void layer_normalization(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Float, 1});
  Attributes attributes = draw_epsilon(graph);
  maybe(graph, attributes, "axis", graph.draw_axis(x.rank()));
  maybe_stash(graph, attributes, 17);
  const Shape row = slice_of(x.shape, axis_in(integer_or(attributes, "axis", -1), x.rank()));
  const bool is_centered = op == "LayerNormalization";
  const std::vector inputs = {
      x, graph.weights(x.type, graph.draw_narrower(row)),
      is_centered && graph.choices().chance(2, 3) ? graph.weights(x.type, row) : Edge()};
  graph.add(op, inputs, attributes, is_centered ? graph.choices().pick({1, 1, 2, 3}) : 1);
}

void mean_variance_normalization(GraphBuilder& graph, std::string_view op) {
  const Edge x = graph.operand({Float, 1});
  Attributes attributes;
  Integers axes = graph.draw_axes(x.rank());
  if (axes.empty()) axes = {0};
  if (x.rank() < 4 || graph.choices().chance(1, 2)) attributes["axes"] = axes;
  maybe(graph, attributes, "epsilon", graph.choices().pick({1e-3, 0.25}), 29);
  graph.add(op, {x}, attributes);
}

void local_response(GraphBuilder& graph, std::string_view op) {
  Attributes attributes = {{"size", graph.choices().between(1, 7)}};
  for (const char* name : {"alpha", "beta", "bias"}) {
    maybe(graph, attributes, name, graph.choices().pick({1.0, 0.5, 2.0}));
  }
  graph.add(op, {graph.operand({Float, 3})}, attributes);
}

constexpr auto reduction_table = std::to_array<Recipe>({
    {"ArgMax", find_index},
    {"ArgMin", find_index},
    {"BatchNormalization", batch_normalization, 7, 4},
    {"CumProd", cumulative, 26},
    {"CumSum", cumulative, 11},
    {"GlobalAveragePool", global_pool},
    {"GlobalMaxPool", global_pool},
    {"GroupNormalization", group_normalization, 18},
    {"Hardmax", along_axis},
    {"InstanceNormalization", group_normalization},
    {"LRN", local_response},
    {"LayerNormalization", layer_normalization, 17},
    {"LogSoftmax", along_axis},
    {"LpNormalization", along_axis},
    {"MeanVarianceNormalization", mean_variance_normalization, 9},
    {"RMSNormalization", layer_normalization, 23},
    {"ReduceL1", reduce<Number>},
    {"ReduceL2", reduce<Number>},
    {"ReduceLogSum", reduce<Float>},
    {"ReduceLogSumExp", reduce<Float>},
    {"ReduceMax", reduce<Number>},
    {"ReduceMean", reduce<Number>},
    {"ReduceMin", reduce<Number>},
    {"ReduceProd", reduce<Number>},
    {"ReduceSum", reduce<Number>},
    {"ReduceSumSquare", reduce<Number>},
    {"SimplifiedLayerNormalization", layer_normalization, 7, 1},
    {"Softmax", along_axis},
});

}  // namespace

void add_batch_normalization(GraphBuilder& graph, const Edge& x) {
  Attributes attributes = draw_epsilon(graph);
  Shape channels = {x.shape[1]};
  if (graph.opset() < 9 && graph.choices().chance(1, 4)) {
    attributes["spatial"] = int64_t{0};
    channels = slice_of(x.shape, 1);
  }
  const bool trains = graph.opset() >= 14 && graph.choices().chance(1, 6);
  if (trains) attributes["training_mode"] = int64_t{1};
  maybe(graph, attributes, "momentum", 0.75);
  const auto any = [&] { return graph.weights(x.type, channels); };
  // A network's statistics are those of its data, so some are in the styles of the inputs.
  const Edge mean = graph.choices().chance(1, 4) && byte_count(x.type, channels) <= 1024
                        ? graph.constant(generate_values(x.type, channels, ValueStyle::Offset, 0))
                        : any();
  const Edge variance =
      graph.numbers(x.type, channels, {3, 0.7, 15, graph.choices().pick({0.0, 0.01, 1.0, 2.0})});
  graph.add("BatchNormalization", {x, any(), any(), mean, variance}, attributes, trains ? 3 : 1);
}

std::span<const Recipe> reduction_recipes() {
  return reduction_table;
}

}  // namespace tilesmith::fuzz
