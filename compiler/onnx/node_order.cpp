#include "onnx/node_order.h"

#include <ranges>

namespace tilesmith {
namespace {

std::set<std::string> outer_names_of(const OnnxGraph& graph) {
  std::set<std::string> names = names_read_by(graph.nodes);
  names.insert(graph.outputs.begin(), graph.outputs.end());
  for (const std::string& name : graph.inputs) names.erase(name);
  for (const auto& [name, values] : graph.initializers) names.erase(name);
  for (const OnnxNode& node : graph.nodes) {
    for (const std::string& name : node.outputs) names.erase(name);
  }
  return names;
}

}  // namespace

std::vector<std::string> names_read_by(const OnnxNode& node) {
  std::vector<std::string> names = node.inputs;
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* graph = std::get_if<Subgraph>(&attribute)) {
      const std::set<std::string> outer = outer_names_of(**graph);
      names.insert(names.end(), outer.begin(), outer.end());
    }
  }
  return names;
}

std::set<std::string> names_read_by(std::span<const OnnxNode> nodes) {
  std::set<std::string> names;
  for (const OnnxNode& node : nodes) {
    for (const std::string& name : names_read_by(node)) names.insert(name);
  }
  return names;
}

std::vector<OnnxNode> in_running_order(std::vector<OnnxNode> nodes) {
  std::map<std::string, size_t> makers;
  for (size_t place = 0; place < nodes.size(); ++place) {
    for (const std::string& name : nodes[place].outputs) makers.emplace(name, place);
  }
  makers.erase("");

  // Depth first, on a stack of its own: a chain may be as long as the graph.
  enum class State : uint8_t { Unseen, Waiting, Placed };
  std::vector states(nodes.size(), State::Unseen);
  std::vector<size_t> stack;
  for (size_t place = nodes.size(); place-- > 0;) stack.push_back(place);
  std::vector<OnnxNode> ordered;
  while (!stack.empty()) {
    const size_t place = stack.back();
    if (states[place] != State::Unseen) {
      if (states[place] == State::Waiting) ordered.push_back(std::move(nodes[place]));
      states[place] = State::Placed;
      stack.pop_back();
      continue;
    }
    states[place] = State::Waiting;
    for (const std::string& name : names_read_by(nodes[place]) | std::views::reverse) {
      const auto maker = makers.find(name);
      if (maker == makers.end()) continue;
      if (states[maker->second] == State::Waiting)
        throw InputError(describe(nodes[place]) + " depends on its own result");
      stack.push_back(maker->second);
    }
  }
  return ordered;
}

}  // namespace tilesmith
