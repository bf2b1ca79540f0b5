// Shrinks each allocation to a box of constant size around what is accessed while it lives.
//
//   for io<4                        for io<4
//     allocate B: f32[34]     =>      allocate B: f32[10]
//       B[io * 8 + i] = ...             B[io * 8 + i - io * 8] = ...

#include <algorithm>

#include "arith/region.h"
#include "ir/build.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// Adds the accesses to `tensor` in a block that runs under the loops and condition of `around`.
void collect(Block& block, TensorName tensor, const Access& around, std::vector<Access>& found) {
  const auto add = [&](std::span<const Expr> indices, Expr guard) {
    found.push_back(
        {around.loops, both(around.condition, guard), {indices.begin(), indices.end()}});
  };
  for (Statement& statement : block) {
    for (const Expr* e : expressions_of(statement)) {
      for (const auto& [load, guard] : guarded_loads_in(*e)) {
        if (load.tensor() == tensor) add(load.operands(), guard);
      }
    }
    if (auto* store = std::get_if<Store>(&statement); store != nullptr && store->tensor == tensor) {
      add(store->indices, store->value.arena().boolean(true));
    } else if (auto* loop = std::get_if<For>(&statement)) {
      Access inner = around;
      inner.loops.push_back({loop->var, loop->extent.int_value()});
      collect(loop->body, tensor, inner, found);
    } else if (auto* branch = std::get_if<If>(&statement)) {
      collect(branch->then, tensor, {around.loops, both(around.condition, branch->condition), {}},
              found);
      collect(branch->otherwise, tensor, around, found);
    } else if (auto* allocate = std::get_if<Allocate>(&statement)) {
      collect(allocate->body, tensor, around, found);
    }
  }
}

void shrink(Arena& arena, Allocate& allocate, const Analyzer& analyzer) {
  Buffer& buffer = allocate.buffer;
  std::vector<Access> accesses;
  collect(allocate.body, buffer.name, {.condition = arena.boolean(true)}, accesses);
  const std::vector<Span> box = region(arena, analyzer, accesses, buffer.shape);
  std::ranges::transform(box, buffer.shape.begin(), &Span::extent);
  if (std::ranges::all_of(box, [](const Span& span) { return span.first.is(0); })) return;
  rewrite_accesses(allocate.body, [&](TensorName tensor, Indices indices) {
    for (size_t i = 0; tensor == buffer.name && i < box.size(); ++i) {
      if (!box[i].first.is(0)) indices[i] = indices[i] - box[i].first;
    }
    return indices;
  });
}

}  // namespace

void compact(Kernel& kernel, const Analyzer& analyzer) {
  for (Block* block : blocks_of(kernel)) {
    for_each_statement(*block, analyzer, [&](Statement& statement, const Analyzer& here) {
      if (auto* allocate = std::get_if<Allocate>(&statement))
        shrink(*kernel.arena, *allocate, here);
    });
  }
}

}  // namespace tilesmith::passes
