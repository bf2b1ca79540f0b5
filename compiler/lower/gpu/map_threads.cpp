// Turns bound loops into the indices of a launch. Where extents differ, guards go around the
// stores.
//
//   blockIdx.x r<8                    launch blockIdx.x<8 threadIdx.x<64
//     threadIdx.x i<64                  B[blockIdx.x, threadIdx.x] = ...
//       B[r, i] = ...           =>      if threadIdx.x < 16
//     threadIdx.x j<16                    C[blockIdx.x, threadIdx.x] = ...
//       C[r, j] = ...

#include "lower/gpu/map_threads.h"

#include <algorithm>
#include <utility>

#include "lower/expander.h"
#include "lower/gpu/cross_thread.h"
#include "lower/gpu/legality.h"
#include "lower/gpu/limits.h"
#include "lower/gpu/mapping.h"
#include "lower/gpu/spread.h"
#include "lower/realize.h"
#include "lower/walk.h"

namespace tilesmith {
namespace {

/// A `global` tensor that lives inside a nest, and that no threads work on together, needs no more
/// than registers.
void make_private_tensors_local(Program& program) {
  const Users users(sites_of(program));
  const auto is_on_threads = [](const Loop* loop) {
    return is_thread(loop->kind) && takes_axis(*loop);
  };
  for (Buffer& buffer : program.buffers) {
    const std::span<const Site> sites = users.of(buffer.name);
    const LoopPath home = home_of(sites, buffer);
    if (buffer.scope != Scope::Global || home.empty()) continue;
    const auto is_joint_work = [&](const Site& site) {
      return std::ranges::any_of(std::span(site.loops).subspan(home.size()),
                                 [](const Loop* loop) { return takes_axis(*loop); });
    };
    const bool is_in_one_thread =
        std::ranges::any_of(home, is_on_threads) ||
        std::ranges::count(grid_of(program, home[0]).thread_axes(), 1, &Axis::extent) == 3;
    if (is_in_one_thread && std::ranges::none_of(sites, is_joint_work)) buffer.scope = Scope::Local;
  }
}

/// The terms of a cross-thread reduction that one thread has, as a stage with a tensor of its own.
struct Partial {
  Program buffers;
  Stage stage;
  LoopPath loops;  ///< Those that a thread runs inside the reduction. They index the tensor.

  Partial(const Program& program, const Site& site, const CrossThread& reduction)
      : buffers{.arena = program.arena}, stage(*site.stage) {
    std::ranges::copy_if(std::span(reduction.totals.loops).subspan(site.reduction_depth()),
                         std::back_inserter(loops),
                         [](const Loop* l) { return !is_launched(l->kind); });
    stage.tensor =
        program.arena->tensor(stage.tensor.str() + ".partial" + std::to_string(stage.id.value));
    stage.definition.value = in_loop_terms(stage, stage.definition.value);
    stage.definition.axes = axes_of(loops);
    stage.bindings = variables_of(stage.definition.axes);
    buffers.buffers.add({.name = stage.tensor,
                         .type = program.buffer(site.stage->tensor).type,
                         .shape = extents_of(stage.definition.axes),
                         .scope = Scope::Local});
    if (const auto beside = accumulator_buffer(buffers, stage)) buffers.buffers.add(*beside);
  }

  Block for_each_element(Block body) const {
    for (size_t i = loops.size(); i-- > 0;)
      body = block_of(For{loops[i]->var, loops[i]->extent, LoopKind::Serial, std::move(body)});
    return body;
  }
};

class ThreadMapper : public Expander {
 public:
  explicit ThreadMapper(const Program& realized) : Expander(realized) {
    for (Buffer& buffer : std::exchange(living_in[nullptr], {})) {
      if (buffer.scope == Scope::Global)
        living_in[nullptr].push_back(std::move(buffer));
      else
        of_one_launch_.emplace(buffer.name, buffer);
    }
  }

 private:
  Block nest(const Node& root) override {
    grid_ = grid_of(program, std::get_if<Loop>(&root));
    Block body = expand(root);

    std::vector<Buffer> inside;
    for (const TensorName tensor : tensors_accessed(body)) {
      if (auto own = of_one_launch_.extract(tensor)) inside.push_back(std::move(own.mapped()));
    }
    return block_of(Launch{.grid = grid_, .body = allocating(inside, std::move(body))});
  }

  Block repeat(const Loop& loop, Block body) override {
    if (!is_launched(loop.kind)) return Expander::repeat(loop, std::move(body));
    return loop.extent.is(0) ? Block() : std::move(body);
  }

  Block place(const Site& site, Block stores) override {
    const Buffer& buffer = program.buffer(site.stage->tensor);
    const Mapping mapping =
        mapping_of(site, copies_of(buffer, home_of(users.of(buffer.name), buffer)), grid_);
    substitute(stores, mapping.indices);
    return guarded(mapping.guard, std::move(stores));
  }

  Block work(const Site& site, size_t depth) override {
    const auto reduction = cross_thread_of(site);
    if (!reduction) return Expander::work(site, depth);
    const Partial partial(program, site, *reduction);
    return work_for(partial.buffers, {&partial.stage, site.loops}, depth);
  }

  /// Spare threads keep the identity, and take part in everything but the terms and the last store.
  Block reduce(const Site& site, size_t depth, Block updates) override {
    const auto reduction = cross_thread_of(site);
    if (!reduction) return Expander::reduce(site, depth, std::move(updates));
    const Partial partial(program, site, *reduction);
    const Reducer reducer = *site.stage->definition.reducer;
    const Progress own = progress_at(partial.buffers, partial.stage, partial.stage.bindings);
    const Progress result = progress_at(program, *site.stage, site.stage->bindings);

    Block last;
    if (reduction->is_complete) {
      for (size_t i = 0; i < own.size(); ++i) last.emplace_back(store_to(result[i], own[i]));
    } else {
      last = merge_into(reducer, result, own);
    }
    Block finish = all_reduce(program.target, grid_, reduction->axes, reducer, own);
    if (std::ranges::none_of(reduction->totals.loops,
                             [](const Loop* l) { return l->extent.is(0); }))
      append(finish, place(reduction->totals, guarded(reduction->guard, std::move(last))));

    Block block =
        partial.for_each_element(start_for(partial.buffers, partial.stage, partial.stage.bindings));
    append(block, reduction->is_complete ? std::move(updates)
                                         : Expander::reduce(site, depth, std::move(updates)));
    append(block, partial.for_each_element(std::move(finish)));
    return allocating(partial.buffers.buffers, std::move(block));
  }

  Grid grid_;
  std::map<TensorName, Buffer> of_one_launch_;  ///< Shared or local, and in no loop.
};

}  // namespace

Refusable<Kernel> map_threads(const Program& scheduled, const ArithOptions& options,
                              const CheckNames& waived) {
  Program program = realize(scheduled, options);
  spread_over_threads(program, options);
  for (const Node& root : program.body) {
    Grid grid = grid_of(program, std::get_if<Loop>(&root));
    // How many blocks an open nest needs is known only after `fit-launches`.
    const auto is_open = [](const Site& site) { return !length_guard(*site.stage).is(1); };
    if (std::ranges::any_of(sites_of({&root, 1}), is_open)) {
      for (Axis& blocks : std::span(grid.axes).first(3)) blocks.extent = 1;
    }
    const auto fits = check_grid(program.target, grid, first_stage(root).tensor.str());
    if (!fits && !waived.contains(fits.error().check)) return std::unexpected(fits.error());
  }
  make_private_tensors_local(program);
  if (const auto sound = check_launches(program, options, waived); !sound)
    return std::unexpected(sound.error());
  return ThreadMapper(guarded_by_lengths(std::move(program))).kernel();
}

}  // namespace tilesmith
