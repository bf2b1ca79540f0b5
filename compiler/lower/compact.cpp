// Shrinks each allocation to a box of constant size around what is accessed while it lives.
//
//   for io<4                        for io<4
//     allocate B: f32[34]     =>      allocate B: f32[10]
//       B[io * 8 + i] = ...             B[io * 8 + i - io * 8] = ...

#include <algorithm>
#include <map>

#include "arith/region.h"
#include "ir/build.h"
#include "lower/accesses.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// `sharers` are the threads that have one copy of the buffer between them.
void shrink(Arena& arena, Allocate& allocate, std::span<const Axis> sharers,
            const Analyzer& analyzer) {
  Buffer& buffer = allocate.buffer;
  const Access around{{sharers.begin(), sharers.end()}, arena.boolean(true), {}};
  std::vector<Access> accesses;
  for (Statement& statement : allocate.body) {
    for_each_access(statement, around, [&](TensorAccess found) {
      // What a block writes holds all that it reads, and stays put as virtual threads go by.
      if (found.tensor == buffer.name && (found.writes || sharers.empty()))
        accesses.push_back(std::move(found.access));
    });
  }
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
    std::map<const Allocate*, std::span<const Axis>> sharers;
    for_each_statement(*block, analyzer, [&](Statement& statement, const Analyzer& here) {
      if (auto* launch = std::get_if<Launch>(&statement)) {
        for_each_allocation(launch->body, [&](Allocate& allocate) {
          if (allocate.buffer.scope != Scope::Local)
            sharers[&allocate] = launch->grid.thread_axes();
        });
      } else if (auto* allocate = std::get_if<Allocate>(&statement)) {
        shrink(*kernel.arena, *allocate, sharers[allocate], here);
      }
    });
  }
}

}  // namespace tilesmith::passes
