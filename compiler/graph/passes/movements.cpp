// Reads through a run of reshapes and transposes that comes back to the rank that it started from,
// as a shuffle of channels does. The layout pass can then follow the channels across it.
//
// let A[g<2, c<4, x<8]: f32 = X[g * 4 + c, x]
// let B[c<4, g<2, x<8]: f32 = A[g, c, x]
// let Y[c<8, x<8]: f32 = B[c // 2, c % 2, x]   ->   let Y[c<8, x<8]: f32 = X[c % 2 * 4 + c // 2, x]

#include <algorithm>

#include "arith/analyzer.h"
#include "graph/dependencies.h"
#include "graph/passes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

constexpr int longest_run = 4;

bool only_moves(const Tensor& tensor) {
  const std::optional<Definition>& definition = tensor.definition;
  return definition && !definition->reducer && !definition->step &&
         definition->value.op() == Op::Load && loads_in(definition->value).size() == 1;
}

/// By so plain an argument that a task's validation finds it too.
bool is_in_bounds(Expr load, const Tensor& source, const std::vector<Axis>& axes) {
  const Analyzer analyzer = Analyzer().with(axes);
  for (size_t i = 0; i < source.shape.size(); ++i) {
    if (!source.open_shape.empty() && source.open_shape[i].has_sizes()) {
      const auto axis = std::ranges::find(axes, load[i], &Axis::var);
      if (axis == axes.end() || axis->open != source.open_shape[i]) return false;
    } else if (const Interval range = analyzer.bounds(load[i]);
               range.min < 0 || range.max >= source.shape[i]) {
      return false;
    }
  }
  return true;
}

}  // namespace

Workload collapse_movements(Workload model) {
  std::map<TensorName, const Tensor*> tensors;
  bool has_changed = false;
  for (Tensor& tensor : model.tensors) {
    tensors.emplace(tensor.name, &tensor);
    if (!only_moves(tensor) || element_count(tensor.shape) == 0) continue;
    Definition& definition = *tensor.definition;
    Expr load = definition.value;
    for (int step = 0; step < longest_run; ++step) {
      const Tensor& source = *tensors.at(load.tensor());
      if (source.shape.size() == tensor.shape.size()) {
        if (step == 0) break;
        load = Analyzer().with(definition.axes).simplify(load);
        if (!is_in_bounds(load, source, definition.axes)) break;
        definition.value = load;
        has_changed = true;
        break;
      }
      if (source.role != Role::Let || !only_moves(source)) break;
      Substitution at;
      for (size_t i = 0; i < source.shape.size(); ++i)
        at.emplace(source.definition->axes[i].var, load[i]);
      load = substitute(source.definition->value, at);
    }
  }
  return has_changed ? without_dead_tensors(std::move(model)) : model;
}

}  // namespace tilesmith
