#include "fuzz/graph/listing.h"

#include <fmt/ranges.h>

#include "ir/text/print.h"
#include "support/overloaded.h"
#include "support/text/encoding.h"

namespace tilesmith::fuzz {
namespace {

std::string text_of(const Array& array) {
  constexpr int64_t most_values = 12;
  std::vector<std::string> values;
  for (int64_t i = 0; i < std::min(array.size(), most_values); ++i)
    values.push_back(to_string(array, i));
  return fmt::format("{} = [{}{}]", to_string(array.type(), array.shape()), fmt::join(values, ", "),
                     array.size() > most_values ? ", ..." : "");
}

std::string text_of(const OnnxGraph& graph);

std::string text_of(const Attribute& attribute) {
  return match(
      attribute, [](std::monostate) { return std::string("?"); },
      [](const Array& array) { return text_of(array); },
      [](const Subgraph& graph) { return text_of(*graph); },
      [](const AttributeReference& reference) { return '@' + reference.name; },
      [](const auto& value) { return fmt::format("{}", value); });
}

std::string text_of(const OnnxNode& node) {
  std::vector<std::string> arguments = node.inputs;
  for (const auto& [name, value] : node.attributes)
    arguments.push_back(name + '=' + text_of(value));
  return fmt::format("{} = {}({})", fmt::join(node.outputs, ", "), node.op,
                     fmt::join(arguments, ", "));
}

std::string text_of(const OnnxGraph& graph) {
  std::string lines;
  for (const auto& [name, values] : graph.initializers)
    lines += fmt::format("const {}: {}; ", name, text_of(values));
  for (const OnnxNode& node : graph.nodes) lines += text_of(node) + "; ";
  return fmt::format("({}) {{ {}output {} }}", fmt::join(graph.inputs, ", "), lines,
                     fmt::join(graph.outputs, ", "));
}

}  // namespace

std::string listing_of(const OnnxModel& model) {
  std::string text = fmt::format("opset {}\n", model.opset);
  const auto add = [&](const std::string& line) { text += printable(line) + '\n'; };
  for (const auto& [name, type, shape] : model.inputs) {
    std::vector<std::string> extents;
    for (const auto& [extent, symbol] : shape.value_or(std::vector<Dimension>()))
      extents.push_back(extent ? std::to_string(*extent) : symbol.empty() ? "?" : symbol);
    add(fmt::format("input {}: {}[{}]", name, to_string(type), fmt::join(extents, ", ")));
  }
  for (const auto& [name, values] : model.initializers)
    add(fmt::format("const {}: {}", name, text_of(values)));
  for (const auto& [op, function] : model.functions) add("function " + op + text_of(function.body));
  for (const OnnxNode& node : model.nodes) add(text_of(node));
  add(fmt::format("output {}", fmt::join(model.outputs, ", ")));
  return text;
}

}  // namespace tilesmith::fuzz
