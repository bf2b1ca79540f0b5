// Makes a const of every let that depends on consts alone.
//
// const W: f32[2] = [1.0, 2.0]
// let V[i<2]: f32 = -W[i]          ->   const V: f32[2] = [-1.0, -2.0]

#include <algorithm>

#include "graph/dependencies.h"
#include "graph/fold.h"
#include "graph/passes.h"

namespace tilesmith {

Workload fold_constants(Workload model) {
  Folder folder;
  std::map<TensorName, int> readers = reader_counts(model);
  std::map<TensorName, Tensor*> consts;
  for (size_t place = 0; place < model.tensors.size(); ++place) {
    Tensor& tensor = model.tensors[place];
    const std::vector<TensorName> operands = operands_of(tensor);
    const auto is_const = [&](TensorName name) { return consts.contains(name); };
    if (tensor.role == Role::Let && std::ranges::all_of(operands, is_const)) {
      folder.fold(model, place);
      // Weights are let go as soon as they are used up, or each step would hold another copy.
      for (const TensorName operand : operands) {
        if (--readers[operand] == 0) consts[operand]->values.reset();
      }
    }
    if (tensor.role == Role::Const) consts.emplace(tensor.name, &tensor);
  }
  std::erase_if(model.tensors, [](const Tensor& t) { return t.role == Role::Const && !t.values; });
  return model;
}

}  // namespace tilesmith
