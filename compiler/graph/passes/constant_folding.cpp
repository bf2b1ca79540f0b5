// Makes a const of every let that depends on consts alone, unless the model would grow by it.
//
// const W: f32[2] = [1.0, 2.0]
// let V[i<2]: f32 = -W[i]          ->   const V: f32[2] = [-1.0, -2.0]
//
// A broadcast stays a let. So does a transposed copy of weights that are needed anyway, as tied
// embeddings are. Where such a let only moves elements, its readers read its source in its place.

#include <algorithm>

#include "analysis/constant_nests.h"
#include "graph/dependencies.h"
#include "graph/fold.h"
#include "graph/passes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// The consts, and the lets that depend on nothing else.
struct Constant {
  Tensor* tensor;
  /// How many stored elements it is made of.
  double source_elements = 0;
  bool is_read_at_run_time = false;
};

std::map<TensorName, Constant> constants_in(Workload& model) {
  std::map<TensorName, Constant> constants;
  for (Tensor& tensor : model.tensors) {
    const std::vector<TensorName> operands = operands_of(tensor);
    const auto is_constant = [&](TensorName name) { return constants.contains(name); };
    if (tensor.role == Role::Const ||
        (tensor.role == Role::Let && !depends_on_sizes(*tensor.definition) &&
         std::ranges::all_of(operands, is_constant))) {
      constants.emplace(tensor.name, &tensor);
      continue;
    }
    for (const TensorName operand : operands) {
      if (is_constant(operand)) constants.at(operand).is_read_at_run_time = true;
    }
  }
  return constants;
}

Expr without_moves(Expr value, const std::map<TensorName, Constant>& constants) {
  return transform(value, [&](Expr e) {
    if (e.op() != Op::Load || !constants.contains(e.tensor())) return e;
    const std::optional<Definition>& move = constants.at(e.tensor()).tensor->definition;
    if (!move || move->reducer || move->value.op() != Op::Load) return e;
    Substitution axes;
    for (size_t i = 0; i < move->axes.size(); ++i) axes.emplace(move->axes[i].var, e[i]);
    return substitute(move->value, axes);
  });
}

void remove_unread(Workload& model, const std::map<TensorName, Constant>& constants) {
  std::map<TensorName, int> readers = reader_counts(model);
  const auto is_unread = [&](const Tensor& tensor) {
    return constants.contains(tensor.name) && readers[tensor.name] == 0;
  };
  for (auto tensor = model.tensors.rbegin(); tensor != model.tensors.rend(); ++tensor) {
    if (!is_unread(*tensor)) continue;
    for (const TensorName operand : operands_of(*tensor)) --readers[operand];
  }
  std::erase_if(model.tensors, is_unread);
}

}  // namespace

Workload fold_constants(Workload model) {
  Folder folder;
  std::map<TensorName, int> readers = reader_counts(model);
  std::map<TensorName, Constant> constants = constants_in(model);
  for (size_t place = 0; place < model.tensors.size(); ++place) {
    Tensor& tensor = model.tensors[place];
    const std::vector<TensorName> operands = operands_of(tensor);
    const auto own = constants.find(tensor.name);
    if (own == constants.end()) {
      if (tensor.definition)
        tensor.definition->value = without_moves(tensor.definition->value, constants);
      continue;
    }
    bool reads_lets = false;
    for (const TensorName name : operands) {
      // What stays anyway is worth only a small part of itself again.
      const Constant& operand = constants.at(name);
      own->second.source_elements +=
          operand.source_elements / (operand.is_read_at_run_time ? 8 : 1);
      reads_lets = reads_lets || operand.tensor->role == Role::Let;
    }
    if (tensor.definition && !is_worth_storing(*tensor.definition, own->second.source_elements)) {
      tensor.definition->value = without_moves(tensor.definition->value, constants);
      continue;
    }
    own->second.source_elements = static_cast<double>(element_count(tensor.shape));
    if (reads_lets) {
      tensor.values = folder.value_of(*tensor.definition, model);
      tensor.definition.reset();
      tensor.role = Role::Const;
    } else if (tensor.definition) {
      folder.fold(model, place);
    }
    // Weights are let go as soon as they are used up, or each step would hold another copy.
    for (const TensorName operand : operands) {
      if (--readers[operand] == 0) constants.at(operand).tensor->values.reset();
    }
  }
  remove_unread(model, constants);
  return model;
}

}  // namespace tilesmith
