// What a slip in the lowering of threads would leave behind.
#include <algorithm>
#include <regex>

#include "fuzz/plants/catalog.h"
#include "fuzz/plants/corrupt.h"

namespace tilesmith::fuzz {
namespace {

bool is_barrier(const Statement& statement) {
  return std::holds_alternative<Barrier>(statement);
}

/// The first in each block that follows a statement, and so protects what that wrote.
void drop_barriers(Block& body) {
  for_each_statement(body, [](Statement& statement) {
    for (Block* block : blocks_of(statement)) {
      if (block->empty()) continue;
      const auto found = std::find_if(block->begin() + 1, block->end(), is_barrier);
      if (found != block->end()) block->erase(found);
    }
  });
}

void drop_barrier_between_iterations(For& loop) {
  if (!loop.body.empty() && is_barrier(loop.body.front())) loop.body.erase(loop.body.begin());
}

void guard_barriers(Launch& launch) {
  const auto& [index, extent, open] = launch.grid[LoopKind::ThreadX];
  replace_statements(launch.body, [&](Statement inner) {
    if (is_barrier(inner)) inner = If{lt(index, (extent + 1) / 2), block_of(Barrier{}), {}};
    return block_of(std::move(inner));
  });
}

/// NVIDIA's compiler may then move a load of what another thread wrote above the barrier.
void restrict_outputs(std::string& text) {
  if (text.contains("__global__"))
    text = std::regex_replace(text, std::regex(R"(([(,] ?[iuf]\d+\* )(?=\w+[,)]))"),
                              "$1__restrict__ ");
}

void shorten_shuffle(Store& store) {
  if (store.shuffle == warp_size / 2) store.shuffle /= 2;
}

/// The rows of a block, each with a reduction of its own, meet in one.
void share_one_tree(Launch& launch) {
  rewrite_accesses(launch.body, [](TensorName tensor, IndexList indices) {
    if (tensor.str().ends_with(".tree")) indices[0] = indices[0].arena().index(0);
    return indices;
  });
}

void start_partials_at_zero(Store& store) {
  if (store.value.is_const() && store.tensor.str().contains(".partial"))
    store.value = store.value.arena().number(store.value.type(), 0);
}

/// A stage that has fewer threads than its launch runs on all of them.
void open_guards_of_threads(Launch& launch) {
  const Expr thread = launch.grid[LoopKind::ThreadX].var;
  for_each_statement(launch.body, [&](Statement& statement) {
    auto* guard = std::get_if<If>(&statement);
    if (guard != nullptr && guard->condition.op() == Op::Lt && guard->condition[0] == thread)
      open_guard(*guard);
  });
}

/// A nest that only moves elements gets no launch.
void leave_copies_unbound(Block& body) {
  replace_statements(body, [](Statement statement) {
    auto* launch = std::get_if<Launch>(&statement);
    if (launch == nullptr) return block_of(std::move(statement));
    bool computes = false;
    for_each_statement(launch->body, [&](Statement& inner) {
      const auto* store = std::get_if<Store>(&inner);
      computes = computes || (store != nullptr && store->value.op() != Op::Load);
    });
    return computes ? block_of(std::move(statement)) : std::move(launch->body);
  });
}

}  // namespace

std::vector<PlantedFault> gpu_faults() {
  using enum PlantedFault::Fires;
  using After = KernelCorruption;
  return {
      {"short-shuffle", AtBoundary, After{"map-threads", each<Store, shorten_shuffle>}},
      {"rows-share-a-tree",
       WhereStepsMeet,
       After{"map-threads", each<Launch, share_one_tree>},
       {"gpu/reduction-rows-share-a-warp.tile"}},
      {"threads-start-at-zero",
       Broadly,
       After{"map-threads", each<Store, start_partials_at_zero>},
       {"gpu/reduction-with-spare-threads.tile"}},
      {"narrow-stage-unguarded",
       WhereStepsMeet,
       After{"map-threads", each<Launch, open_guards_of_threads>},
       {"field/softmax-mixed-thread-extents.tile"}},
      {"unbound-copy",
       Broadly,
       After{"map-threads", leave_copies_unbound},
       {"field/transpose-left-unbound.tile", "field/transpose-without-schedule.tile"}},
      {"missing-barrier",
       Broadly,
       After{"place-barriers", drop_barriers},
       {"field/conv2d-gpu-tiled.tile"}},
      {"missing-loop-barrier",
       WhereStepsMeet,
       After{"place-barriers", each<For, drop_barrier_between_iterations>},
       {"gpu/barrier-across-iterations.tile"}},
      {"guarded-barrier", Broadly, After{"place-barriers", each<Launch, guard_barriers>}},
      {"restricted-outputs", WhereStepsMeet, Misprint{restrict_outputs}},
  };
}

}  // namespace tilesmith::fuzz
