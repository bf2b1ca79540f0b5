// What the families that go element by element share.
#pragma once

#include <functional>
#include <span>

#include "onnx/operators.h"

namespace tilesmith {

using Elements = std::span<const Expr>;

/// `element` gets one element of each of `values`, after broadcasting.
Outputs zip(NodeContext& node, const std::vector<Value>& values,
            const std::function<Expr(Elements)>& element);

/// The first `count` inputs, which have one type.
std::vector<Value> operands(NodeContext& node, Domain domain, size_t count);

Outputs map(NodeContext& node, Domain domain, const std::function<Expr(Expr)>& function);

/// An operator that is one operation of the IR.
template <Op op>
Outputs direct(NodeContext& node) {
  const Operator& row = operator_of(op);
  return zip(node, operands(node, row.domain, row.arity), [](Elements x) { return make(op, x); });
}

/// An operator that is a function of one float, and has no attributes.
template <Expr (*function)(Expr)>
Outputs formula(NodeContext& node) {
  return map(node, Domain::Float, function);
}

/// At most 64 of `values` for one definition to read, so that a node may have any number of inputs.
/// Beyond that, runs of them are replaced by what `join` makes of each.
std::vector<Value> few_enough(std::vector<Value> values,
                              const std::function<Value(const std::vector<Value>&)>& join);

}  // namespace tilesmith
