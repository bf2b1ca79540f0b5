// Operators that are expanded from the function body that ONNX's own library has for them. A body
// is listed only if it meets the rules for accuracy, and is still what the specification says.

#include <fmt/format.h>

#include <ranges>

#include "onnx/operators.h"

namespace tilesmith {
namespace {

/// `last_opset` is the last in which the operator means what that body does.
template <int64_t last_opset = newest_opset>
Outputs by_body(NodeContext& node) {
  const std::optional<OnnxFunction> function = standard_function(node.op());
  if (!function || node.opset() > last_opset)
    throw InputError(fmt::format("it is not supported in opset {}", node.opset()));
  Inputs inputs;
  while (inputs.size() < function->body.inputs.size())
    inputs.emplace_back(node.input(inputs.size()));
  std::vector<std::string> names = function->parameters;
  for (const std::string& name : std::views::keys(function->defaults)) names.push_back(name);
  return node.scope().inline_function(*function, inputs, node.attributes(names));
}

constexpr auto function_body_family = std::to_array<OnnxOperator>({
    {"BlackmanWindow", by_body<>},
    {"HammingWindow", by_body<28>},
    {"HannWindow", by_body<>},
});

}  // namespace

std::span<const OnnxOperator> function_body_operators() {
  return function_body_family;
}

}  // namespace tilesmith
