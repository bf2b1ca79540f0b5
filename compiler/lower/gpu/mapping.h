// Which threads of a launch run which iterations of a stage.
#pragma once

#include "ir/kernel.h"
#include "ir/site.h"
#include "ir/traverse.h"

namespace tilesmith {

/// The grid of an outermost loop: along each axis, the largest extent that is bound to it. Null
/// stands for a stage that is in no loop.
Grid grid_of(const Program& program, const Loop* root);

/// Whether the loop has its iterations side by side along an axis. One iteration needs no axis.
inline bool takes_axis(const Loop& loop) {
  return is_launched(loop.kind) && axis_of(loop).extent > 1;
}
/// The innermost of `loops` that takes this axis, or null.
const Loop* loop_on(LoopKind axis, std::span<const Loop* const> loops);

/// Who has a copy of a tensor.
enum class Copies : uint8_t { One, EachBlock, EachThread };
Copies copies_of(const Buffer& buffer, const LoopPath& home);
/// Whether threads that differ along the axis have different copies.
inline bool separates(Copies copies, LoopKind axis) {
  return copies == Copies::EachThread || (copies == Copies::EachBlock && is_block(axis));
}

struct Mapping {
  Substitution indices;  ///< For the variable of each launched loop.
  Expr guard;            ///< Over the axes of the grid.
};

/// Along an axis that it does not vary with, a stage runs once for each copy of its tensor.
Mapping mapping_of(const Site& site, Copies copies, const Grid& grid);

/// `index[0] * extent[1] + index[1]`, and so on, with the last axis outermost as on a GPU.
Axis linear(Arena& arena, std::span<const Axis> axes);

}  // namespace tilesmith
