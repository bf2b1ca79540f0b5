#include "fuzz/generate/near_miss.h"

#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

/// Only those parts that decide which elements are read, or whether an index can be computed.
std::vector<Expr> critical_parts(Expr value) {
  std::vector<Expr> parts;
  const auto add_all_of = [&](Expr root) {
    for_each_node(root, [&](Expr e) {
      if (e.type() == Type::Index || e.type() == Type::Bool) parts.push_back(e);
    });
  };
  for_each_node(value, [&](Expr e) {
    if (e.op() == Op::Load) {
      for (const Expr index : e.operands()) add_all_of(index);
    }
    if (e.op() == Op::Select && e.reads_memory()) add_all_of(e[0]);
    if (e.type() == Type::Index && is_integer_division(e.op())) add_all_of(e[1]);
  });
  return parts;
}

Expr nudged(Choices& choices, Expr e) {
  switch (e.op()) {
    case Op::Lt: return le(e[0], e[1]);
    case Op::Gt: return ge(e[0], e[1]);
    case Op::And: return choices.pick({either(e[0], e[1]), e[0], e[1]});
    case Op::Min:
    case Op::Max: return e[choices.below(2)];
    case Op::FloorMod:
    case Op::EucMod: return make(Op::TruncMod, e.operands());
    default: break;
  }
  if (e.type() == Type::Bool) return negation(e);
  if (choices.chance(1, 8)) return e * (int64_t{1} << choices.pick({31, 61, 62}));
  return e + choices.pick({-1, 1});
}

}  // namespace

Workload near_miss_of(Choices& choices, Workload workload) {
  Tensor& tensor = workload.tensors[choices.below(workload.tensors.size())];
  if (!tensor.definition) {
    if (tensor.values || element_count(tensor.shape) <= 1) return workload;
    --tensor.shape[choices.below(tensor.shape.size())];
    return workload;
  }
  Definition definition = *tensor.definition;
  const std::vector<Expr> parts = critical_parts(definition.value);
  std::vector<Axis>& axes = definition.reducer ? definition.reduction_axes : definition.axes;
  if (!axes.empty() && (parts.empty() || choices.chance(1, 6))) {
    ++axes[choices.below(axes.size())].extent;
  } else if (!parts.empty()) {
    const Expr part = choices.pick(parts);
    definition.value = substitute(definition.value, {{part, nudged(choices, part)}});
  }
  tensor = define(tensor.name, tensor.role, std::move(definition));
  return workload;
}

}  // namespace tilesmith::fuzz
