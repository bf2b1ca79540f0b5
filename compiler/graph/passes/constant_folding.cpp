// Makes a const of every let that depends on consts alone, unless the model would grow by it.
//
// const W: f32[2] = [1.0, 2.0]
// let V[i<2]: f32 = -W[i]          ->   const V: f32[2] = [-1.0, -2.0]
//
// A broadcast stays a let. So does a transposed copy of weights that are needed anyway, as tied
// embeddings are. Where such a let only moves elements, its readers read its source in its place.
//
// Quantized weights stay quantized: their readers widen each element as they load it.
//
// let V[k<64, j<64]: f32 = f32(W[k, j]) * Scale[j]
// output Y[j<64]: f32 = sum(k<64; X[k] * V[k, j])   ->   sum(k<64; X[k] * (f32(W[k, j]) *
// Scale[j]))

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
  bool widens_weights = false;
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

/// Whether a reader could use the value in the place of an element.
bool is_formula(const std::optional<Definition>& definition) {
  return definition && !definition->reducer && !definition->step;
}

/// Whether a let is a wider copy of 8-bit weights, by way of a few cheap operations.
bool widens_weights(const Tensor& tensor, const std::map<TensorName, Constant>& constants) {
  constexpr int64_t few_weights = 256;
  constexpr uint32_t deepest = 32;
  if (!is_formula(tensor.definition) || size_of(tensor.type) == 1) return false;
  const Expr value = tensor.definition->value;
  bool is_cheap = value.depth() <= deepest;
  for_each_node(value, [&](Expr e) { is_cheap = is_cheap && e.op() < Op::Exp; });
  return is_cheap && std::ranges::any_of(operands_of(tensor), [&](TensorName name) {
           const Constant& operand = constants.at(name);
           const Tensor& source = *operand.tensor;
           return operand.widens_weights || (is_integer(source.type) && size_of(source.type) == 1 &&
                                             element_count(source.shape) > few_weights);
         });
}

/// `value` with the definitions of the moves and the widened weights that it reads.
Expr reading_sources(Expr value, const std::map<TensorName, Constant>& constants) {
  return transform(value, [&](Expr e) {
    if (e.op() != Op::Load || !constants.contains(e.tensor())) return e;
    const Constant& read = constants.at(e.tensor());
    const std::optional<Definition>& let = read.tensor->definition;
    if (!is_formula(let) || (let->value.op() != Op::Load && !read.widens_weights)) return e;
    return value_at(*let, e);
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
        tensor.definition->value = reading_sources(tensor.definition->value, constants);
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
    own->second.widens_weights = widens_weights(tensor, constants);
    if (own->second.widens_weights ||
        (tensor.definition && !is_worth_storing(*tensor.definition, own->second.source_elements))) {
      tensor.definition->value = reading_sources(tensor.definition->value, constants);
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
