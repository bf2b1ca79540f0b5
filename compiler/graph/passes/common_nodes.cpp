// Keeps the first of tensors that are defined alike, and of small consts with the same values.
//
// let A[i<4]: f32 = exp(X[i])
// let B[i<4]: f32 = exp(X[i])
// output Y[i<4]: f32 = A[i] + B[i]   ->   output Y[i<4]: f32 = A[i] + A[i]

#include <algorithm>
#include <tuple>

#include "graph/dependencies.h"
#include "graph/passes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Exporters repeat scalars and short lists. Weights seldom recur, and would be slow to compare.
constexpr size_t largest_compared_bytes = 4096;

/// Equal keys mean equal values.
using Key = std::tuple<Type, Shape, std::string, std::optional<Reducer>, Shape, std::vector<Expr>>;

/// That of a scan, with one name for whichever scan it is.
Expr unnamed_value(const Tensor& scan) {
  Arena& arena = scan.definition->value.arena();
  return with_tensor_renamed(scan.definition->value, scan.name, arena.tensor(".self"));
}

std::optional<Key> key_of(const Tensor& tensor) {
  if (const auto& definition = tensor.definition) {
    std::vector<Expr> parts = variables_of(definition->axes);
    for (const Axis& axis : definition->reduction_axes) parts.push_back(axis.var);
    if (definition->step) parts.push_back(definition->step);
    parts.push_back(definition->step ? unnamed_value(tensor) : definition->value);
    std::ranges::copy(tensor.open_shape, std::back_inserter(parts));
    std::ranges::copy(open_shape_of(definition->reduction_axes), std::back_inserter(parts));
    return Key(tensor.type, tensor.shape, "", definition->reducer,
               extents_of(definition->reduction_axes), parts);
  }
  if (tensor.role != Role::Const || tensor.values->bytes().size() > largest_compared_bytes) {
    return std::nullopt;
  }
  const std::span<const std::byte> bytes = tensor.values->bytes();
  return Key(tensor.type, tensor.shape,
             std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()), {}, {}, {});
}

}  // namespace

Workload merge_common_tensors(Workload model) {
  std::map<Key, TensorName> firsts;
  std::map<TensorName, TensorName> replaced;
  for (Tensor& tensor : model.tensors) {
    // Another block starts here, and the last may not have run. See graph/control_flow.h.
    if (tensor.role == Role::Input) {
      std::erase_if(firsts, [](const auto& first) {
        return !std::get<std::vector<Expr>>(first.first).empty();
      });
    }
    if (tensor.definition) {
      tensor.definition->value = transform(tensor.definition->value, [&](Expr e) {
        if (e.op() != Op::Load || !replaced.contains(e.tensor())) return e;
        return model.arena->load(replaced.at(e.tensor()), e.type(), e.operands());
      });
    }
    const std::optional<Key> key = key_of(tensor);
    if (!key) continue;
    const auto [first, is_new] = firsts.emplace(*key, tensor.name);
    if (!is_new && tensor.role != Role::Output) replaced.emplace(tensor.name, first->second);
  }
  std::erase_if(model.tensors, [&](const Tensor& t) { return replaced.contains(t.name); });
  return model;
}

}  // namespace tilesmith
