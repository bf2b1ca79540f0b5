// How to add a valid node of each operator to a graph.
#pragma once

#include <span>
#include <string_view>

#include "fuzz/graph/graph_builder.h"

namespace tilesmith::fuzz {

struct Recipe {
  std::string_view op;
  /// It may first add the nodes that its operands need.
  void (*add)(GraphBuilder& graph, std::string_view op);
  int64_t since = 7;  ///< The first opset that has the operator.
  unsigned weight = 2;
  int64_t until = newest_opset;
};

std::span<const Recipe> block_recipes();
std::span<const Recipe> contraction_recipes();
std::span<const Recipe> control_flow_recipes();
std::span<const Recipe> movement_recipes();
std::span<const Recipe> nesting_recipes();
std::span<const Recipe> pointwise_recipes();
std::span<const Recipe> quantized_recipes();
std::span<const Recipe> random_recipes();
std::span<const Recipe> recurrent_recipes();
std::span<const Recipe> reduction_recipes();
std::span<const Recipe> sampling_recipes();
std::span<const Recipe> selection_recipes();
std::span<const Recipe> transformer_recipes();
std::vector<Recipe> all_recipes();
Recipe draw_recipe(Choices& choices, int64_t opset, Mix mix);

/// An `If` whose condition is data.
void add_branch_on_data(GraphBuilder& graph);

/// `x` has channels.
void add_batch_normalization(GraphBuilder& graph, const Edge& x);

/// A kernel that fits `x`, and the attributes that place it.
std::pair<Shape, Attributes> draw_window(GraphBuilder& graph, const Edge& x, bool may_dilate);

/// Indices into an axis. Those that are known when compiling are in range. Others may go far
/// outside it.
Edge draw_picks(GraphBuilder& graph, Type type, const Shape& shape, int64_t extent);

inline Type draw_byte(GraphBuilder& graph) {
  return graph.choices().pick({Type::U8, Type::I8});
}

/// Of a quantized tensor.
inline Edge draw_scale(GraphBuilder& graph, const Shape& shape = {}) {
  return graph.numbers(Type::F32, shape, {graph.choices().pick({0.0131, 0.0237, 0.00719}), 0.0173});
}

inline int64_t draw_divisor(GraphBuilder& graph, int64_t number) {
  int64_t divisor = graph.choices().between(1, std::max<int64_t>(number, 1));
  while (number % divisor != 0) --divisor;
  return divisor;
}

/// Sets the attribute `name` two times in three, if the graph's opset is at least `since`.
inline void maybe(GraphBuilder& graph, Attributes& attributes, const std::string& name,
                  const Attribute& value, int64_t since = 7) {
  if (graph.opset() >= since && graph.choices().chance(2, 3)) attributes[name] = value;
}

/// An integer attribute's value, or else its default.
inline int64_t integer_or(const Attributes& attributes, std::string_view name, int64_t fallback) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? fallback : std::get<int64_t>(found->second);
}

inline Attribute draw_flag(GraphBuilder& graph) {
  return graph.choices().between(0, 1);
}

inline Attribute draw_word(GraphBuilder& graph, std::initializer_list<const char*> words) {
  return std::string(graph.choices().pick(words));
}

/// Gives a node the list `values`: as the attribute `name` before opset `moved`, and since then as
/// its next input.
inline void pass_list(GraphBuilder& graph, std::vector<Edge>& inputs, Attributes& attributes,
                      const std::string& name, int64_t moved, const Integers& values) {
  if (graph.opset() < moved) {
    attributes[name] = values;
  } else {
    inputs.push_back(graph.integers(values));
  }
}

}  // namespace tilesmith::fuzz
