// Shrinks each allocation to a box of constant size around what is accessed while it lives.
//
//   for io<4                        for io<4
//     allocate B: f32[34]     =>      allocate B: f32[10]
//       B[io * 8 + i] = ...             B[io * 8 + i - io * 8] = ...

#include <algorithm>
#include <map>

#include "analysis/region.h"
#include "ir/build.h"
#include "lower/accesses.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// Allocations come in runs, each the whole body of the last: a kernel starts with one for each of
/// its stages. This walks what a run holds once for all of them.
class AccessFinder {
 public:
  /// `sharers` are the threads that have one copy of the buffer between them.
  std::span<const Access> find(Arena& arena, Allocate& allocate, std::span<const Axis> sharers) {
    if (&allocate != next_ || sharers.data() != sharers_) {
      found_.clear();
      const Access around{{sharers.begin(), sharers.end()}, arena.boolean(true), {}};
      for (Statement& statement : allocate.body) {
        for_each_access(statement, around, [&](TensorAccess one) {
          // What a block writes holds all that it reads, and stays put as virtual threads go by.
          if (one.writes || sharers.empty()) found_[one.tensor].push_back(std::move(one.access));
        });
      }
    }
    next_ = allocate.body.size() == 1 ? std::get_if<Allocate>(allocate.body.data()) : nullptr;
    sharers_ = sharers.data();
    return found_[allocate.buffer.name];
  }

  /// For when indices change. One tensor's may be inside another's.
  void forget() { next_ = nullptr; }

 private:
  const Allocate* next_ = nullptr;
  const Axis* sharers_ = nullptr;
  std::map<TensorName, std::vector<Access>> found_;
};

void shrink(Arena& arena, Allocate& allocate, std::span<const Axis> sharers,
            const Analyzer& analyzer, AccessFinder& accesses) {
  Buffer& buffer = allocate.buffer;
  const std::vector<Span> box =
      region(arena, analyzer, accesses.find(arena, allocate, sharers), buffer.shape);
  std::ranges::transform(box, buffer.shape.begin(), &Span::extent);
  if (std::ranges::all_of(box, [](const Span& span) { return span.first.is(0); })) return;
  accesses.forget();
  rewrite_accesses(allocate.body, [&](TensorName tensor, IndexList indices) {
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
    AccessFinder accesses;
    for_each_statement(*block, analyzer, [&](Statement& statement, const Analyzer& here) {
      if (auto* launch = std::get_if<Launch>(&statement)) {
        for_each_allocation(launch->body, [&](Allocate& allocate) {
          if (allocate.buffer.scope != Scope::Local)
            sharers[&allocate] = launch->grid.thread_axes();
        });
      } else if (auto* allocate = std::get_if<Allocate>(&statement)) {
        shrink(*kernel.arena, *allocate, sharers[allocate], here, accesses);
      }
    });
  }
}

}  // namespace tilesmith::passes
