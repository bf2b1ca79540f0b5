#include "graph/dependencies.h"

#include <algorithm>

#include "ir/traverse.h"

namespace tilesmith {

std::vector<TensorName> operands_of(const Tensor& tensor) {
  std::vector<TensorName> operands;
  if (!tensor.definition) return operands;
  for (const Expr load : loads_in(tensor.definition->value)) {
    if (load.tensor() != tensor.name && std::ranges::count(operands, load.tensor()) == 0)
      operands.push_back(load.tensor());
  }
  return operands;
}

Expr with_tensor_renamed(Expr value, TensorName from, TensorName to) {
  return transform(value, [&](Expr e) {
    const bool is_renamed = e.op() == Op::Load && e.tensor() == from;
    return is_renamed ? e.arena().load(to, e.type(), e.operands()) : e;
  });
}

Expr value_at(const Definition& formula, Expr load) {
  Substitution axes;
  for (size_t i = 0; i < formula.axes.size(); ++i) axes.emplace(formula.axes[i].var, load[i]);
  return substitute(formula.value, axes);
}

std::map<TensorName, int> reader_counts(const Workload& workload) {
  std::map<TensorName, int> counts;
  for (const Tensor& tensor : workload.tensors) {
    for (const TensorName operand : operands_of(tensor)) ++counts[operand];
  }
  return counts;
}

std::set<TensorName> needed_for(const Workload& workload, std::set<TensorName> roots) {
  for (size_t place = workload.tensors.size(); place-- > 0;) {
    const Tensor& tensor = workload.tensors[place];
    if (!roots.contains(tensor.name)) continue;
    for (const TensorName operand : operands_of(tensor)) roots.insert(operand);
  }
  return roots;
}

Workload without_dead_tensors(Workload workload) {
  std::set<TensorName> ports;
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Input || tensor.role == Role::Output) ports.insert(tensor.name);
  }
  const std::set<TensorName> live = needed_for(workload, std::move(ports));
  std::erase_if(workload.tensors, [&](const Tensor& t) { return !live.contains(t.name); });
  return workload;
}

}  // namespace tilesmith
