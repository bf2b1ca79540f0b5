// The few nodes in a row that networks are built of, which graph passes and chains look for.

#include "fuzz/graph/recipes.h"

namespace tilesmith::fuzz {
namespace {

Edge draw_picture(GraphBuilder& graph) {
  Choices& choices = graph.choices();
  return graph.tensor(Type::F32, {choices.pick({1, 1, 2}), choices.between(1, 3),
                                  choices.between(2, 7), choices.between(2, 6)});
}

Edge convolved(GraphBuilder& graph, const Edge& x, int64_t filters, int64_t side, int64_t groups) {
  const Edge w = graph.weights(x.type, {filters, x.shape[1] / groups, side, side});
  const int64_t stride = graph.choices().pick({1, 1, 1, 2});
  const Edge y = graph.add(
      "Conv", {x, w},
      {{"group", groups}, {"pads", Integers(4, side / 2)}, {"strides", Integers(2, stride)}});
  return graph.choices().chance(1, 2) ? graph.add("Relu", {y}) : y;
}

/// A convolution, a window over each of its channels or groups, and one that mixes them again.
void bottleneck(GraphBuilder& graph, std::string_view /*op*/) {
  Choices& choices = graph.choices();
  const int64_t channels = choices.pick({8, 16, 20});
  const Edge wide = convolved(graph, draw_picture(graph), channels, choices.pick({1, 1, 3}), 1);
  const Edge window =
      choices.chance(1, 3)
          ? graph.add("MaxPool", {wide},
                      {{"kernel_shape", Integers(2, choices.between(2, 3))},
                       {"pads", Integers(4, 1)},
                       {"strides", Integers(2, choices.between(1, 2))}})
          : convolved(graph, wide, channels, 3, channels / choices.pick({1, 1, 2, 4}));
  if (choices.chance(2, 3)) convolved(graph, window, choices.pick({2, 8, 9}), 1, 1);
}

void channel_shuffle(GraphBuilder& graph, std::string_view /*op*/) {
  const int64_t groups = graph.choices().between(2, 4);
  const Edge half =
      convolved(graph, draw_picture(graph), groups * graph.choices().between(4, 5), 1, 1);
  const Edge x =
      graph.choices().chance(1, 2)
          ? half
          : graph.add("Concat", {half, graph.add("Neg", {half})}, {{"axis", int64_t{1}}});
  const Shape& shape = x.shape;
  const Edge apart = graph.add(
      "Reshape", {x, graph.integers({shape[0], groups, shape[1] / groups, shape[2], shape[3]})});
  const Edge turned = graph.add("Transpose", {apart}, {{"perm", Integers{0, 2, 1, 3, 4}}});
  convolved(graph, graph.add("Reshape", {turned, graph.integers(shape)}), 8, 1, 1);
}

void attention_in_nodes(GraphBuilder& graph, std::string_view /*op*/) {
  Choices& choices = graph.choices();
  // So many keys get an online softmax, and leave room for little else.
  const bool is_long = choices.chance(1, 8);
  const int64_t heads = is_long ? 1 : choices.between(1, 3);
  const int64_t keys = is_long ? choices.pick({4097, 4224, 4300}) : choices.pick({1, 5, 17, 33});
  const int64_t width = choices.between(1, is_long ? 1 : 6);
  const Edge queries =
      graph.tensor(Type::F32, {heads, choices.between(1, is_long ? 2 : 13), width});
  const Edge turned = graph.add("Transpose", {graph.tensor(Type::F32, {keys, heads, width})},
                                {{"perm", Integers{1, 2, 0}}});
  Edge scores = graph.add("MatMul", {queries, turned});
  if (choices.chance(1, 2)) scores = graph.add("Add", {scores, graph.tensor(Type::F32, {keys})});
  graph.add("MatMul",
            {graph.add("Softmax", {scores}, {{"axis", int64_t{2}}}),
             graph.tensor(Type::F32,
                          {heads, keys, choices.pick({1, is_long ? 2 : 4, is_long ? 3 : 17})})});
}

constexpr auto block_table = std::to_array<Recipe>({
    {"Conv", bottleneck, 7, 8},
    {"Softmax", attention_in_nodes, 7, 4},
    {"Transpose", channel_shuffle, 7, 2},
});

}  // namespace

std::span<const Recipe> block_recipes() {
  return block_table;
}

}  // namespace tilesmith::fuzz
