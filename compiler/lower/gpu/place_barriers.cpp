// Puts barriers between the accesses that threads of a block make to the same memory.
//
// The problem. Until now the threads of a block go through a launch in step. On a GPU they do not,
// and only a barrier orders them. Too few barriers is a race, and one that some threads skip hangs.
//
// An example. Two accesses conflict if one writes, and two threads may meet in them:
//
//   for k<8                           for k<8
//     Tile[threadIdx.x] = ...           barrier      the last iteration's read, and this write
//     S[] += Tile[7 - k]        =>      Tile[threadIdx.x] = ...
//                                       barrier      that write, and this read
//                                       S[] += Tile[7 - k]
//
// Why it is sound. For each stretch of statements the pass knows all that is touched before its
// first barrier, and after its last. It puts a barrier between two stretches whose facing ends
// conflict, and compares the end of a loop's body with its start. So every path from one access to
// a conflicting one meets a barrier. Accesses conflict unless it is proved that the element
// determines the thread, or that they are to different bytes; storage is planned by now, so reuse
// is seen. Loops have constant extents, and a guard holds a single stage and is taken whole, so all
// threads reach every barrier.

#include <algorithm>
#include <deque>
#include <map>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "arith/enumerate.h"
#include "lower/accesses.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// Places in the launch's list of accesses.
using Touches = std::vector<size_t>;

/// What a stretch of statements touches before its first barrier, and after its last.
struct Stretch {
  Touches opening;
  Touches closing;
  bool has_barrier = false;
};

class BarrierPlacer {
 public:
  BarrierPlacer(Launch& launch, const std::map<TensorName, Shape>& shapes,
                const ArithOptions& options)
      : launch_(launch), shapes_(shapes), options_(options) {
    std::ranges::copy_if(launch.grid.thread_axes(), std::back_inserter(threads_),
                         [](const Axis& axis) { return axis.extent > 1; });
    for_each_statement(launch.body, [&](Statement& statement) {
      if (const auto* store = std::get_if<Store>(&statement)) written_.insert(store->tensor);
    });
    for_each_allocation(launch.body, [&](Allocate& allocate) {
      const Buffer& buffer = allocate.buffer;
      if (buffer.scope == Scope::Local) written_.erase(buffer.name);
      if (allocate.offset)
        bytes_[buffer.name] = {*allocate.offset, *allocate.offset + flat_bytes(buffer)};
    });
  }

  void run() {
    if (!threads_.empty())
      place(launch_.body, {.condition = threads_[0].var.arena().boolean(true)});
    launch_.has_barriers = true;
  }

 private:
  Stretch place(Block& block, const Access& around) {
    Stretch all;
    for (size_t i = 0; i < block.size(); ++i) {
      Stretch next = place(block[i], around);
      if (conflict(all.closing, next.opening)) {
        block.insert(block.begin() + static_cast<ptrdiff_t>(i++), Barrier{});
        all.closing.clear();
        all.has_barrier = true;
      }
      if (!all.has_barrier) std::ranges::copy(next.opening, std::back_inserter(all.opening));
      if (next.has_barrier) all.closing.clear();
      std::ranges::copy(next.closing, std::back_inserter(all.closing));
      all.has_barrier = all.has_barrier || next.has_barrier;
    }
    return all;
  }

  Stretch place(Statement& statement, Access around) {
    if (auto* allocate = std::get_if<Allocate>(&statement)) return place(allocate->body, around);
    if (auto* loop = std::get_if<For>(&statement)) {
      around.loops.push_back({loop->var, loop->extent.int_value()});
      Stretch body = place(loop->body, around);
      if (!conflict(body.closing, body.opening)) return body;
      loop->body.insert(loop->body.begin(), Barrier{});
      return {.closing = std::move(body.closing), .has_barrier = true};
    }
    Touches touches;
    for_each_access(statement, around, [&](TensorAccess found) {
      if (!written_.contains(found.tensor)) return;
      touches.push_back(accesses_.size());
      accesses_.push_back(for_analysis(std::move(found)));
    });
    return {touches, touches};
  }

  /// With the threads as loops, and with nothing that makes no difference or depends on data.
  TensorAccess for_analysis(TensorAccess found) const {
    Access& access = found.access;
    access.condition = without_data(access.condition);
    std::erase_if(access.loops, [&](const Axis& loop) { return !mentions(access, loop.var); });
    access.loops.insert(access.loops.end(), threads_.begin(), threads_.end());
    return found;
  }

  bool conflict(const Touches& earlier, const Touches& later) {
    for (const size_t first : earlier) {
      for (const size_t second : later) {
        const auto [known, is_new] = conflicts_.try_emplace(std::minmax(first, second));
        if (is_new) known->second = conflict(accesses_[first], accesses_[second]);
        if (known->second) return true;
      }
    }
    return false;
  }

  bool conflict(const TensorAccess& a, const TensorAccess& b) const {
    if (!a.writes && !b.writes) return false;
    if (a.tensor == b.tensor)
      return !keep_to_one_thread({a.access, b.access}, shapes_.at(a.tensor));
    const auto first = bytes_.find(a.tensor);
    const auto second = bytes_.find(b.tensor);
    return first != bytes_.end() && second != bytes_.end() &&
           first->second.first < second->second.second &&
           second->second.first < first->second.second;
  }

  bool keep_to_one_thread(const std::vector<Access>& accesses, const Shape& shape) const {
    for (const Access& access : accesses) {
      const auto is_seen = [&](const Axis& thread) { return mentions(access, thread.var); };
      if (!std::ranges::all_of(threads_, is_seen) ||
          !std::ranges::all_of(access.indices, is_index_arithmetic))
        return false;
    }
    return determines(options_, launch_.grid.block_axes(), accesses, threads_, shape);
  }

  Launch& launch_;
  const std::map<TensorName, Shape>& shapes_;
  const ArithOptions& options_;
  std::vector<Axis> threads_;
  std::set<TensorName> written_;  ///< In this launch, and seen by several threads.
  std::map<TensorName, std::pair<int64_t, int64_t>> bytes_;  ///< Of shared memory.
  std::deque<TensorAccess> accesses_;
  std::map<std::pair<size_t, size_t>, bool> conflicts_;
};

}  // namespace

void place_barriers(Kernel& kernel, const Analyzer& analyzer) {
  std::map<TensorName, Shape> shapes;
  for (const Buffer& parameter : kernel.parameters) shapes[parameter.name] = parameter.shape;
  for (Block* block : blocks_of(kernel))
    for_each_allocation(
        *block, [&](Allocate& allocate) { shapes[allocate.buffer.name] = allocate.buffer.shape; });
  for_each_launch(kernel,
                  [&](Launch& launch) { BarrierPlacer(launch, shapes, analyzer.options()).run(); });
}

}  // namespace tilesmith::passes
