// Lets each reader of a dequantized tensor widen the bytes itself, so that tasks hand one another a
// quarter of the memory.
//
// let Real[i<64]: f32 = f32(i32(Bytes[i]) - i32(Zero[])) * Scale[]
// output Y[i<32]: f32 = maximum(r<2; Real[i * 2 + r])
//   ->
// output Y[i<32]: f32 = maximum(r<2; f32(i32(Bytes[i * 2 + r]) - i32(Zero[])) * Scale[])
//
// A tensor stays if a product reads it, which would widen each element many times. Weights are left
// to constant folding. A bf16 that is flushed always goes, since a dot product widens it for free.

#include <algorithm>

#include "graph/dependencies.h"
#include "graph/passes.h"
#include "graph/quantized.h"
#include "ir/flushed.h"
#include "ir/traverse.h"

namespace tilesmith {

Workload widen_in_readers(Workload model) {
  std::set<TensorName> multiplied;
  for (const Tensor& tensor : model.tensors) {
    const std::vector<TensorName> operands = operands_of(tensor);
    if (operands.size() > 1 && tensor.definition->reducer)
      multiplied.insert(operands.begin(), operands.end());
  }
  std::set<TensorName> varying;
  std::map<TensorName, Definition> inlined;
  for (Tensor& tensor : model.tensors) {
    const auto varies = [&](TensorName name) { return varying.contains(name); };
    if (tensor.role == Role::Input || std::ranges::any_of(operands_of(tensor), varies))
      varying.insert(tensor.name);
    if (!tensor.definition) continue;
    Definition& definition = *tensor.definition;
    const std::optional<Quantized> quantized = quantized_in(definition.value);
    definition.value = transform(definition.value, [&](Expr e) {
      const bool is_inlined = e.op() == Op::Load && inlined.contains(e.tensor());
      return is_inlined ? value_at(inlined.at(e.tensor()), e) : e;
    });
    const bool widens =
        flushed_in(definition.value) ||
        (quantized && quantized->scale && varies(tensor.name) && !multiplied.contains(tensor.name));
    if (widens && tensor.role == Role::Let && !definition.reducer && !definition.step)
      inlined.emplace(tensor.name, definition);
  }
  std::erase_if(model.tensors, [&](const Tensor& tensor) { return inlined.contains(tensor.name); });
  return model;
}

}  // namespace tilesmith
