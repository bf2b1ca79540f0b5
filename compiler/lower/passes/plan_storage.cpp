// Gives each allocation its memory: the stack if it is small, or else a place in the workspace,
// which buffers share if they are never live together. On a GPU, `local` buffers are in registers,
// and `shared` ones take places in the block's shared memory in the same way.
//
//   allocate B: f32[4096]        allocate B: f32[4096] at 0
//     allocate C: f32[4096]  =>    allocate C: f32[4096] at 16384
//       allocate D: f32[4096]        allocate D: f32[4096] at 0
//
// Buffers with open shapes follow the others, in slots that are each as long as their longest.

#include <algorithm>
#include <map>

#include "analysis/memory_plan.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "lower/passes.h"
#include "lower/walk.h"
#include "support/rounding.h"

namespace tilesmith::passes {
namespace {

constexpr int64_t largest_on_stack = 4096;
constexpr int64_t stack_budget = 65536;

constexpr int64_t widest_gpu_vector = 16;

/// Times count statements in the order of the text.
struct Need : Lifetime {
  Allocate* allocate;
  int64_t* memory;  ///< The size of the memory that it is to be placed in.
};

class Timeline {
 public:
  explicit Timeline(WorkspaceSize& workspace) : workspace_(workspace) {}

  std::vector<Need> lifetimes;

  void record(Block& block, int64_t* memory, bool in_launch) {
    for (Statement& statement : block) {
      const size_t start = now_++;
      const Mark before = {start, uses_.size(), lifetimes.size()};
      for (const TensorName tensor : tensors_in(statement)) {
        if (in_scope_.contains(tensor))
          cover(lifetimes[uses_.emplace_back(in_scope_.at(tensor))], start);
      }
      auto* allocate = std::get_if<Allocate>(&statement);
      if (allocate != nullptr && !(in_launch && allocate->buffer.scope == Scope::Local)) {
        const int64_t unit = in_launch ? widest_gpu_vector : cache_line;
        const bool is_open = !allocate->buffer.open_shape.empty();
        in_scope_[allocate->buffer.name] = lifetimes.size();
        lifetimes.push_back({{round_up(is_open ? capacity_of(open_bytes(allocate->buffer))
                                               : flat_bytes(allocate->buffer),
                                       unit),
                              SIZE_MAX, 0},
                             allocate,
                             memory});
        record(allocate->body, memory, in_launch);
        in_scope_.erase(allocate->buffer.name);
      } else if (auto* loop = std::get_if<For>(&statement)) {
        record(loop->body, loop->kind == LoopKind::Parallel ? &workspace_.per_worker : memory,
               in_launch);
        keep_throughout(before);
      } else if (auto* launch = std::get_if<Launch>(&statement)) {
        record(launch->body, &launch->shared_bytes, true);
        keep_throughout(before);
      } else {
        for (Block* inner : blocks_of(statement)) record(*inner, memory, in_launch);
        // No barrier can stand inside a guard, to order two uses of the same bytes.
        if (in_launch && std::holds_alternative<If>(statement)) keep_throughout(before);
      }
    }
  }

 private:
  /// How far things had come at the start of a statement.
  struct Mark {
    size_t time;
    size_t uses;
    size_t lifetimes;
  };

  static void cover(Lifetime& lifetime, size_t time) {
    lifetime.first = std::min(lifetime.first, time);
    lifetime.last = std::max(lifetime.last, time);
  }

  /// A buffer from outside that a loop or a launch uses is live through all of it.
  void keep_throughout(const Mark& start) {
    for (const size_t used : std::span(uses_).subspan(start.uses)) {
      if (used >= start.lifetimes) continue;
      cover(lifetimes[used], start.time);
      cover(lifetimes[used], now_ - 1);
    }
  }

  WorkspaceSize& workspace_;
  // Both hold places in `lifetimes`.
  std::map<TensorName, size_t> in_scope_;
  std::vector<size_t> uses_;
  size_t now_ = 1;  ///< At 0, a buffer that is not yet used would seem to be.
};

/// Places them after `start` bytes. Returns how many more they take.
Expr place_open(std::span<const Need> needs, int64_t start, const Analyzer& analyzer) {
  const std::vector<size_t> slots = assign_slots(std::vector<Lifetime>(needs.begin(), needs.end()));
  Expr end = needs[0].allocate->buffer.open_shape[0].arena().index(0);
  for (size_t slot = 0; slot <= std::ranges::max(slots); ++slot) {
    Expr longest = end.arena().index(0);
    for (size_t i = 0; i < needs.size(); ++i) {
      if (slots[i] != slot) continue;
      needs[i].allocate->offset = start;
      needs[i].allocate->open_offset = end.is(0) ? Expr() : end;
      longest = analyzer.simplify(max(longest, open_bytes(needs[i].allocate->buffer)));
    }
    end = analyzer.simplify(end + floordiv(longest + (cache_line - 1), cache_line) * cache_line);
  }
  return end;
}

}  // namespace

void plan_storage(Kernel& kernel, const Analyzer& analyzer) {
  // `setup` comes first, and has nothing open. So the constant parts are whole before open ones.
  for (Block* block : blocks_of(kernel)) {
    Timeline timeline(kernel.workspace);
    timeline.record(*block, &kernel.workspace.common, false);
    std::ranges::stable_sort(timeline.lifetimes, std::greater(), &Need::bytes);
    int64_t stack_left = stack_budget;
    std::map<int64_t*, std::vector<Need>> by_memory;
    std::map<int64_t*, std::vector<Need>> open_by_memory;
    for (const Need& need : timeline.lifetimes) {
      if (!need.allocate->buffer.open_shape.empty()) {
        open_by_memory[need.memory].push_back(need);
      } else if (!kernel.target.is_gpu() && need.bytes <= std::min(largest_on_stack, stack_left)) {
        stack_left -= need.bytes;
      } else {
        by_memory[need.memory].push_back(need);
      }
    }
    for (const auto& [memory, needs] : by_memory) {
      const MemoryPlan plan = plan_memory(std::vector<Lifetime>(needs.begin(), needs.end()), 1);
      for (size_t i = 0; i < needs.size(); ++i) needs[i].allocate->offset = plan.offsets[i];
      *memory = std::max(*memory, plan.bytes);
    }
    for (const auto& [memory, needs] : open_by_memory) {
      (memory == &kernel.workspace.common ? kernel.open_common : kernel.open_per_worker) =
          place_open(needs, *memory, analyzer);
    }
  }
}

}  // namespace tilesmith::passes
