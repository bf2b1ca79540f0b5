#include "schedule/rewrites/anchors.h"

#include <algorithm>
#include <set>

#include "analysis/access_sets.h"
#include "analysis/iteration_map.h"
#include "arith/enumerate.h"
#include "ir/build.h"

namespace tilesmith {
namespace {

/// The box around what several stages write, as one access.
Access box_around(Arena& arena, const Analyzer& outer, std::span<const Access> writes,
                  const Shape& shape) {
  Access box{.condition = arena.boolean(true)};
  for (const Span& span : region(arena, outer, writes, shape)) {
    box.loops.push_back({arena.var("box." + std::to_string(box.loops.size()) + "."), span.extent});
    box.indices.push_back(span.first + box.loops.back().var);
  }
  return box;
}

}  // namespace

std::vector<Anchor> anchors_of(const Program& program, const Definition& consumer,
                               const LoopPath& path, const Analyzer& outer) {
  Arena& arena = *program.arena;
  Substitution first_term;
  for (const Axis& axis : consumer.reduction_axes) {
    if (axis.extent == 0) return {};
    first_term.emplace(axis.var, arena.index(0));
  }
  const Analyzer anywhere = outer.with(consumer.axes);
  // An element without terms reads nothing, so its indices need not be in range.
  const bool has_terms = std::ranges::all_of(consumer.reduction_axes, [&](const Axis& axis) {
    return anywhere.can_prove(gt(axis.length(), 0));
  });
  const std::vector<Site> sites = sites_of(program);
  std::vector<GuardedLoad> loads = guarded_loads_in(consumer.value);
  std::ranges::stable_partition(loads, [](const GuardedLoad& read) { return read.guard.is(1); });

  std::vector<Anchor> anchors;
  std::set<TensorName> seen;
  for (const auto& [load, guard] : loads) {
    if (!seen.insert(load.tensor()).second) continue;
    std::vector<Access> writes;
    Anchor anchor{.indices = substitute(load.operands(), first_term),
                  .shape = program.buffer(load.tensor()).shape,
                  .is_sure = guard.is(1)};
    for (const Site& writer : writers_of(sites, load.tensor())) {
      if (writer.stage->part == Stage::Part::Start) continue;
      if (shared_depth(writer.loops, path) == path.size() &&
          writer.reduction_depth() >= path.size()) {
        writes.push_back(results_of(writer, path.size()));
      } else {
        anchor.is_sure = false;
      }
    }
    if (writes.empty()) continue;
    anchor.is_sure = anchor.is_sure && writes.size() == 1;
    anchor.written =
        writes.size() == 1 ? writes[0] : box_around(arena, outer, writes, anchor.shape);

    // A gathered or padded dimension says nothing of the iteration: any place in it will do.
    for (size_t i = 0; i < anchor.shape.size(); ++i) {
      Expr& index = anchor.indices[i];
      if (is_index_arithmetic(index) &&
          ((guard.is(1) && has_terms) ||
           (anywhere.can_speculate(index) && anywhere.can_prove(in_range(index, anchor.shape[i])))))
        continue;
      index = arena.index(0);
      anchor.is_sure = false;
    }
    anchors.push_back(std::move(anchor));
  }
  return anchors;
}

std::vector<Span> box_of(const Anchor& anchor, std::span<const Axis> axes, const Analyzer& outer) {
  Arena& arena = anchor.written.condition.arena();
  Access read{{axes.begin(), axes.end()}, arena.boolean(true), anchor.indices};
  Shape shape = anchor.shape;
  // `x // 8` is reached from eight values of x: take the remainder as a dimension, and all of it.
  for (const Expr index : anchor.indices) {
    if (index.op() != Op::FloorDiv || !index[1].is_const() || index[1].int_value() < 1) continue;
    if (const Expr rest = floormod(index[0], index[1]);
        std::ranges::count(read.indices, rest) == 0) {
      read.indices.push_back(rest);
      shape.push_back(index[1].int_value());
    }
  }
  const std::vector<Axis> element = element_axes(arena, shape);
  const Substitution inverse = invert(outer.with(element), read, variables_of(element));

  Access reached{.loops = anchor.written.loops, .condition = anchor.written.condition};
  Substitution written;
  for (size_t i = 0; i < element.size(); ++i) {
    if (i < anchor.shape.size()) {
      written.emplace(element[i].var, anchor.written.indices[i]);
    } else {
      reached.loops.push_back(element[i]);
    }
  }
  for (const Axis& axis : axes) {
    const auto found = inverse.find(axis.var);
    if (found == inverse.end()) reached.loops.push_back(axis);
    reached.indices.push_back(found == inverse.end() ? axis.var
                                                     : substitute(found->second, written));
  }
  return region(arena, outer, {&reached, 1}, extents_of(axes));
}

}  // namespace tilesmith
