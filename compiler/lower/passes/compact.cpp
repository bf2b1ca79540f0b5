// Shrinks each allocation to a box of constant size around what is accessed while it lives.
//
//   for io<4                        for io<4
//     allocate B: f32[34]     =>      allocate B: f32[10]
//       B[io * 8 + i] = ...             B[io * 8 + i - io * 8] = ...
//
// An open dimension keeps its length where the box would be most of its capacity.

#include <algorithm>
#include <map>
#include <utility>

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

/// So small a box is better on the stack than sized by its lengths.
constexpr int64_t few_elements = 64;

void keep_lengths(Buffer& buffer, std::vector<Span>& box, bool must_be_constant) {
  OpenShape lengths = std::exchange(buffer.open_shape, {});
  Shape extents(box.size());
  std::ranges::transform(box, extents.begin(), &Span::extent);
  if (must_be_constant || element_count(extents) <= few_elements) return;
  for (size_t i = 0; i < lengths.size(); ++i) {
    Arena& arena = lengths[i].arena();
    if (lengths[i].has_sizes() && 2 * box[i].extent > buffer.shape[i]) {
      box[i] = {arena.index(0), buffer.shape[i]};
    } else {
      lengths[i] = arena.index(box[i].extent);
    }
  }
  if (std::ranges::any_of(lengths, &Expr::has_sizes)) buffer.open_shape = std::move(lengths);
}

void shrink(const Kernel& kernel, Allocate& allocate, std::span<const Axis> sharers,
            const Analyzer& analyzer, AccessFinder& accesses) {
  Arena& arena = *kernel.arena;
  Buffer& buffer = allocate.buffer;
  std::vector<Span> box =
      region(arena, analyzer, accesses.find(arena, allocate, sharers), buffer.shape);
  if (!buffer.open_shape.empty())
    keep_lengths(buffer, box, kernel.target.is_gpu() && buffer.scope != Scope::Global);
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
        shrink(kernel, *allocate, sharers[allocate], here, accesses);
      }
    });
  }
}

}  // namespace tilesmith::passes
