#include <set>

#include "fuzz/reduce/edits.h"
#include "fuzz/step_words.h"
#include "ir/sizes.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

/// A tensor's dimensions are its axes, and then its reduction axes.
Shape dimensions_of(const Tensor& tensor) {
  Shape extents = tensor.shape;
  if (!tensor.definition) return extents;
  for (const Axis& axis : tensor.definition->reduction_axes) extents.push_back(axis.extent);
  return extents;
}

void set_extent(Tensor& tensor, size_t dimension, int64_t extent) {
  const size_t rank = tensor.shape.size();
  tensor.values.reset();
  if (auto& definition = tensor.definition) {
    Axis& axis = dimension < rank ? definition->axes[dimension]
                                  : definition->reduction_axes[dimension - rank];
    axis = {axis.var, extent};
  }
  if (dimension >= rank) return;
  tensor.shape[dimension] = extent;
  if (OpenShape lengths = tensor.open_shape; !lengths.empty()) {
    lengths[dimension] = lengths[0].arena().index(extent);
    set_lengths(tensor, lengths);
  }
}

std::set<int64_t> smaller_extents(int64_t extent) {
  std::set<int64_t> options = {1, 2, extent / 2, extent - 1};
  std::erase_if(options, [&](int64_t option) { return option < 1 || option >= extent; });
  return options;
}

template <class T>
T take_out(std::vector<T>& items, size_t index) {
  T item = items[index];
  items.erase(items.begin() + static_cast<ptrdiff_t>(index));
  return item;
}

/// Keeps the elements at 0 in that dimension.
void drop_dimension(Workload& workload, Tensor& tensor, size_t dimension) {
  const size_t rank = tensor.shape.size();
  if (auto& definition = tensor.definition) {
    const Axis axis = dimension < rank ? take_out(definition->axes, dimension)
                                       : take_out(definition->reduction_axes, dimension - rank);
    definition->value = substitute(definition->value, {{axis.var, workload.arena->index(0)}});
    if (definition->reducer && definition->reduction_axes.empty()) {
      if (finds_index(*definition->reducer))
        definition->value = workload.arena->integer(Type::I64, 0);
      definition->reducer.reset();
    }
  }
  if (dimension >= rank) return;
  std::vector<Expr> lengths = lengths_of(*workload.arena, tensor);
  take_out(lengths, dimension);
  set_lengths(tensor, lengths);
  tensor.values.reset();
  transform_definitions(workload, [&](Expr e) {
    if (e.op() != Op::Load || e.tensor() != tensor.name) return e;
    std::vector<Expr> indices(e.operands().begin(), e.operands().end());
    take_out(indices, dimension);
    return tensor.at(e.arena(), indices);
  });
}

/// A step that takes a stage and gives a result for each of its dimensions loses one with it.
/// Where steps have added loops, the place of that one is counted from either end.
Trace without_loop(Trace trace, const Tensor& stage, size_t dimension, bool from_end) {
  const size_t count = dimensions_of(stage).size();
  std::vector<std::string> gone;
  for (Step& step : trace) {
    if (step.arguments.size() == 1 && words_of(step) == std::vector{stage.name.str()} &&
        step.results.size() >= count) {
      const size_t added = from_end ? step.results.size() - count : 0;
      gone.push_back(take_out(step.results, dimension + added));
    }
  }
  return without_loops(trace, gone);
}

}  // namespace

std::vector<Case> drop_axes(const Case& tile) {
  std::vector<Case> edits;
  for (size_t index = tile.workload.tensors.size(); index-- > 0;) {
    const Tensor& tensor = tile.workload.tensors[index];
    for (size_t dimension = 0; dimension < dimensions_of(tensor).size(); ++dimension) {
      Case edit = tile;
      drop_dimension(edit.workload, edit.workload.tensors[index], dimension);
      edits.push_back(edit);
      if (!tile.trace || !tensor.definition) continue;
      for (const bool from_end : {false, true}) {
        edits.emplace_back(edit).trace = without_loop(*tile.trace, tensor, dimension, from_end);
      }
    }
  }
  return edits;
}

std::vector<Case> shrink_extents(const Case& tile) {
  const std::vector<Tensor>& tensors = tile.workload.tensors;
  std::vector<Case> edits;

  // Equal extents often have to stay equal, so they first shrink together.
  std::set<int64_t, std::greater<>> extents;
  for (const Tensor& tensor : tensors) {
    for (const int64_t extent : dimensions_of(tensor)) extents.insert(extent);
  }
  for (const int64_t extent : extents) {
    for (const int64_t option : smaller_extents(extent)) {
      for (Tensor& tensor : edits.emplace_back(tile).workload.tensors) {
        const Shape dimensions = dimensions_of(tensor);
        for (size_t d = 0; d < dimensions.size(); ++d) {
          if (dimensions[d] == extent) set_extent(tensor, d, option);
        }
      }
    }
  }

  // Consumers come first, which leaves their producers room to shrink.
  for (size_t index = tensors.size(); index-- > 0;) {
    const Shape dimensions = dimensions_of(tensors[index]);
    for (size_t d = 0; d < dimensions.size(); ++d) {
      for (const int64_t option : smaller_extents(dimensions[d])) {
        set_extent(edits.emplace_back(tile).workload.tensors[index], d, option);
      }
    }
  }
  return edits;
}

}  // namespace tilesmith::fuzz
