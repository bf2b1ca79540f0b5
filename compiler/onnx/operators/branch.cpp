// An `If` whose condition is known when compiling is the branch that it takes.

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

Outputs if_then_else(NodeContext& node) {
  const Value condition = node.input(0, Domain::Bool);
  scalar_in(condition, "cond");
  const Subgraph then = required(node.attribute<Subgraph>("then_branch"), "then_branch");
  const Subgraph otherwise = required(node.attribute<Subgraph>("else_branch"), "else_branch");
  const std::optional<Array> known = node.builder().folded(condition);
  if (!known) throw InputError("a condition that depends on an input's values is not supported");
  return node.scope().inline_subgraph(known->int_at(0) != 0 ? *then : *otherwise, {});
}

constexpr auto branch_family = std::to_array<OnnxOperator>({
    {"If", if_then_else},
});

}  // namespace

std::span<const OnnxOperator> branch_operators() {
  return branch_family;
}

}  // namespace tilesmith
