#include "fuzz/graph/generate.h"

#include <algorithm>

#include "fuzz/graph/open_dimensions.h"
#include "fuzz/graph/recipes.h"
#include "ir/sizes.h"
#include "onnx/import.h"
#include "onnx/node_order.h"
#include "onnx/operators.h"
#include "oracle/semantics/reference.h"

namespace tilesmith::fuzz {
namespace {

constexpr size_t most_nodes = 16;
/// Of the whole graph. The reference takes a few milliseconds for this many.
constexpr int64_t most_iterations = 60'000;

/// The same node once more, for the pass that merges them.
void repeat_a_node(GraphBuilder& graph) {
  const OnnxNode node = graph.choices().pick(graph.model().nodes);
  if (node.op == "SplitToSequence") return;
  std::vector<Edge> inputs;
  inputs.reserve(node.inputs.size());
  for (const std::string& name : node.inputs) inputs.push_back({.name = name});
  const Edge twin = graph.add(node.op, inputs, node.attributes, node.outputs.size());
  // Whatever rounds the two differently leaves a rest.
  if (twin.type != Type::Bool && graph.choices().chance(1, 2))
    graph.add("Sub", {{.name = node.outputs[0]}, twin});
}

OnnxModel grow(GraphBuilder graph, int64_t steps) {
  Choices& choices = graph.choices();
  for (; (steps > 0 && graph.model().nodes.size() < most_nodes) || graph.model().nodes.empty();
       --steps) {
    GraphBuilder longer = graph;
    const bool takes_open_edges = graph.has_open_edge() && choices.chance(2, 3);
    longer.offer_open_edges(takes_open_edges);
    try {
      if (!graph.model().nodes.empty() && choices.chance(1, 16)) repeat_a_node(longer);
      const Recipe recipe = draw_recipe(choices, graph.opset(), graph.mix());
      recipe.add(longer, recipe.op);
    } catch (const InputError&) {
      if (takes_open_edges) continue;
      return longer.model();
    } catch (const std::exception&) {
      // Running the case meets the same error, and reports it.
      return longer.model();
    }
    const Model model = import_model(longer.model());
    if (oracle::iteration_count(at_sizes(model.workload, with_small_sizes(model))) <=
        most_iterations)
      graph = longer;
  }
  return std::move(graph).finish();
}

}  // namespace

std::vector<Recipe> all_recipes() {
  std::vector<Recipe> recipes;
  for (const auto family :
       {pointwise_recipes(), movement_recipes(), reduction_recipes(), contraction_recipes(),
        control_flow_recipes(), nesting_recipes(), quantized_recipes(), random_recipes(),
        recurrent_recipes(), sampling_recipes(), selection_recipes(), transformer_recipes(),
        block_recipes()}) {
    recipes.insert(recipes.end(), family.begin(), family.end());
  }
  return recipes;
}

Recipe draw_recipe(Choices& choices, int64_t opset, Mix mix) {
  const std::vector<Recipe> recipes = all_recipes();
  std::vector<unsigned> weights;
  weights.reserve(recipes.size());
  for (const Recipe& recipe : recipes) {
    // One that few opsets have is due more often in those.
    const unsigned even = std::clamp(recipe.weight, 2U, 8U) * (recipe.since >= 17 ? 2 : 1);
    weights.push_back(opset < recipe.since || opset > recipe.until ? 0
                      : mix == Mix::Networks                       ? recipe.weight
                                                                   : even);
  }
  return recipes[choices.weighted(weights)];
}

OnnxModel generate_graph(Choices& choices, Mix mix) {
  const int64_t opset = choices.between(choices.chance(1, 2) ? 7 : 18, newest_opset);
  return grow(GraphBuilder(choices, {.opset = opset}, mix), choices.between(1, 8));
}

OnnxModel mutate_graph(Choices& choices, OnnxModel model, Mix mix) {
  model = with_fixed_dimensions(std::move(model));
  model.nodes.resize(choices.below(std::min(model.nodes.size(), most_nodes - 1) + 1));
  model.outputs.clear();
  return grow(GraphBuilder(choices, without_unread_tensors(std::move(model)), mix),
              choices.between(1, 4));
}

OnnxModel without_unread_tensors(OnnxModel model) {
  std::set<std::string> read = names_read_by(model.nodes);
  read.insert(model.outputs.begin(), model.outputs.end());
  std::erase_if(model.inputs, [&](const OnnxInput& input) { return !read.contains(input.name); });
  std::erase_if(model.initializers, [&](const auto& entry) { return !read.contains(entry.first); });
  const auto calls = [&](const OnnxNode& node) { return model.functions.contains(node.op); };
  const auto nests = [](const OnnxNode& node) {
    return node.op == "If" || node.attributes.contains("body");
  };
  if (std::ranges::none_of(model.nodes, calls) && std::ranges::none_of(model.nodes, nests))
    model.functions.clear();
  return model;
}

}  // namespace tilesmith::fuzz
