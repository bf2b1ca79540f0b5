// Gives each allocation its memory: the stack if it is small, or else a place in the workspace,
// which buffers share if they are never live together.
//
//   allocate B: f32[4096]        allocate B: f32[4096] at 0
//     allocate C: f32[4096]  =>    allocate C: f32[4096] at 16384
//       allocate D: f32[4096]        allocate D: f32[4096] at 0

#include <algorithm>

#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

constexpr int64_t largest_on_stack = 4096;
constexpr int64_t stack_budget = 65536;
constexpr int64_t cache_line = 64;

/// Times count statements in the order of the text.
struct Lifetime {
  Allocate* allocate;
  int64_t bytes;
  bool per_worker;
  int first = INT32_MAX;
  int last = -1;
};

class Timeline {
 public:
  std::vector<Lifetime> lifetimes;

  void record(Block& block, bool in_parallel) {
    for (Statement& statement : block) {
      const int start = now_++;
      for (const TensorName tensor : tensors_in(statement)) {
        for (const size_t open : in_scope_) {
          if (lifetimes[open].allocate->buffer.name == tensor) cover(lifetimes[open], start);
        }
      }
      if (auto* allocate = std::get_if<Allocate>(&statement)) {
        const int64_t bytes =
            element_count(allocate->buffer.shape) * size_of(allocate->buffer.type);
        in_scope_.push_back(lifetimes.size());
        lifetimes.push_back(
            {allocate, (bytes + cache_line - 1) / cache_line * cache_line, in_parallel});
        record(allocate->body, in_parallel);
        in_scope_.pop_back();
      } else if (auto* loop = std::get_if<For>(&statement)) {
        record(loop->body, in_parallel || loop->kind == LoopKind::Parallel);
        // A buffer from outside that the loop uses is live through all its iterations.
        for (const size_t open : in_scope_) {
          if (lifetimes[open].last < start) continue;
          cover(lifetimes[open], start);
          cover(lifetimes[open], now_ - 1);
        }
      } else {
        for (Block* inner : blocks_of(statement)) record(*inner, in_parallel);
      }
    }
  }

 private:
  static void cover(Lifetime& lifetime, int time) {
    lifetime.first = std::min(lifetime.first, time);
    lifetime.last = std::max(lifetime.last, time);
  }

  std::vector<size_t> in_scope_;
  int now_ = 0;
};

/// The lowest offset that is free for all of a lifetime.
int64_t first_fit(const Lifetime& wanted, std::span<const Lifetime> placed) {
  std::vector<std::pair<int64_t, int64_t>> taken;
  for (const Lifetime& other : placed) {
    if (other.allocate->offset && other.per_worker == wanted.per_worker &&
        other.first <= wanted.last && wanted.first <= other.last) {
      taken.emplace_back(*other.allocate->offset, *other.allocate->offset + other.bytes);
    }
  }
  std::ranges::sort(taken);
  int64_t offset = 0;
  for (const auto& [start, end] : taken) {
    if (offset + wanted.bytes <= start) break;
    offset = std::max(offset, end);
  }
  return offset;
}

}  // namespace

void plan_storage(Kernel& kernel, const Analyzer& /*analyzer*/) {
  for (Block* block : blocks_of(kernel)) {
    Timeline timeline;
    timeline.record(*block, false);
    std::vector<Lifetime>& lifetimes = timeline.lifetimes;
    std::ranges::stable_sort(lifetimes, std::greater(), &Lifetime::bytes);
    int64_t stack_left = stack_budget;
    for (size_t i = 0; i < lifetimes.size(); ++i) {
      const Lifetime& lifetime = lifetimes[i];
      if (lifetime.bytes <= std::min(largest_on_stack, stack_left)) {
        stack_left -= lifetime.bytes;
        continue;
      }
      lifetime.allocate->offset = first_fit(lifetime, std::span(lifetimes).first(i));
      int64_t& size = lifetime.per_worker ? kernel.workspace.per_worker : kernel.workspace.common;
      size = std::max(size, *lifetime.allocate->offset + lifetime.bytes);
    }
  }
}

}  // namespace tilesmith::passes
