// Nodes that draw random numbers.

#include "fuzz/graph/recipes.h"

namespace tilesmith::fuzz {
namespace {

void random_tensor(GraphBuilder& graph, std::string_view op) {
  const bool is_normal = op.contains("Normal");
  Attributes attributes;
  maybe(graph, attributes, is_normal ? "mean" : "low", graph.choices().pick({-3.0, 0.5}));
  maybe(graph, attributes, is_normal ? "scale" : "high", graph.choices().pick({0.75, 8.0}));
  maybe(graph, attributes, "seed", graph.choices().pick({0.0, 1.0, 42.5}));
  maybe(graph, attributes, "dtype",
        int64_t{onnx_code(graph.choices().pick({Type::F32, Type::F32, Type::F64, Type::F16}))});
  std::vector<Edge> inputs;
  if (op.ends_with("Like")) {
    inputs.push_back(graph.operand({Domain::Float}));
  } else {
    attributes["shape"] = graph.draw_shape(graph.choices().between(1, 3));
  }
  graph.add(op, inputs, attributes);
}

void dropout(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  std::vector inputs = {graph.operand({Domain::Float})};
  const double ratio = choices.pick({0.0, 0.25, 0.75});
  Attributes attributes;
  if (graph.opset() < 12) {
    maybe(graph, attributes, "ratio", ratio);
  } else {
    maybe(graph, attributes, "seed", choices.between(0, 1000));
    inputs.push_back(choices.chance(2, 3) ? graph.numbers(Type::F32, {}, {ratio}) : Edge());
    inputs.push_back(choices.chance(1, 2) ? graph.tensor(Type::Bool, {}) : Edge());
  }
  graph.add(op, inputs, attributes, choices.between(1, 2));
}

constexpr auto random_table = std::to_array<Recipe>({
    {"Dropout", dropout},
    {"RandomNormal", random_tensor, 7, 1},
    {"RandomNormalLike", random_tensor, 7, 1},
    {"RandomUniform", random_tensor, 7, 1},
    {"RandomUniformLike", random_tensor, 7, 1},
});

}  // namespace

std::span<const Recipe> random_recipes() {
  return random_table;
}

}  // namespace tilesmith::fuzz
