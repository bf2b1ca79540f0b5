#include "lower/gpu/mapping.h"

#include <algorithm>

#include "ir/build.h"

namespace tilesmith {
namespace {

void widen(Grid& grid, const Loop& loop) {
  if (is_launched(loop.kind)) {
    int64_t& extent = grid.axes[Grid::place_of(loop.kind)].extent;
    extent = std::max(extent, axis_of(loop).extent);
  }
  for (const Node& node : loop.body) {
    if (const auto* inner = std::get_if<Loop>(&node)) widen(grid, *inner);
  }
}

}  // namespace

Grid grid_of(const Program& program, const Loop* root) {
  Grid grid;
  for (size_t place = 0; place < grid.axes.size(); ++place)
    grid.axes[place] = {program.arena->var(to_string(Grid::kind_at(place))), 1};
  if (root != nullptr) widen(grid, *root);
  return grid;
}

const Loop* loop_on(LoopKind axis, std::span<const Loop* const> loops) {
  const auto found = std::find_if(loops.rbegin(), loops.rend(), [&](const Loop* loop) {
    return loop->kind == axis && takes_axis(*loop);
  });
  return found == loops.rend() ? nullptr : *found;
}

Copies copies_of(const Buffer& buffer, const LoopPath& home) {
  if (buffer.scope == Scope::Local) return Copies::EachThread;
  return buffer.scope == Scope::Shared || !home.empty() ? Copies::EachBlock : Copies::One;
}

Mapping mapping_of(const Site& site, Copies copies, const Grid& grid) {
  Arena& arena = site.stage->predicate.arena();
  Mapping mapping{.guard = arena.boolean(true)};
  for (const Loop* loop : site.loops) {
    if (is_launched(loop->kind)) mapping.indices[loop->var] = arena.index(0);
  }
  for (size_t place = 0; place < grid.axes.size(); ++place) {
    const LoopKind axis = Grid::kind_at(place);
    const Expr index = grid.axes[place].var;
    const int64_t launched = grid.axes[place].extent;
    int64_t running = separates(copies, axis) ? launched : 1;
    if (const Loop* loop = loop_on(axis, site.loops); loop != nullptr && site.varies_with(*loop)) {
      mapping.indices[loop->var] = index;
      running = axis_of(*loop).extent;
    } else if (loop != nullptr) {
      running = std::min(running, axis_of(*loop).extent);
    }
    if (running < launched) mapping.guard = both(mapping.guard, lt(index, running));
  }
  return mapping;
}

Axis linear(Arena& arena, std::span<const Axis> axes) {
  Axis all{arena.index(0), 1};
  for (const Axis& axis : axes) {
    if (axis.extent <= 1) continue;
    const Expr open = axis.open || all.open ? all.length() * axis.length() : Expr();
    all = all.extent == 1 ? axis
                          : Axis{axis.var * all.length() + all.var, all.extent * axis.extent, open};
  }
  return all;
}

}  // namespace tilesmith
