// Spells out what a loop program means.
//
//   for k<6                       allocate S: f32[4]
//     for i<4                       for i<4
//       S[i] = sum(k; ...)   =>       S[i] = 0.0
//                                   for k<6
//                                     for i<4
//                                       S[i] = S[i] + ...

#include <algorithm>

#include "analysis/constant_nests.h"
#include "analysis/footprint.h"
#include "analysis/trip_count.h"
#include "arith/bounds/open_bounds.h"
#include "lower/expander.h"
#include "lower/lower.h"
#include "lower/prefetch.h"
#include "lower/realize.h"
#include "lower/stores.h"
#include "lower/walk.h"

namespace tilesmith {
namespace {

/// The box around the places that a layout gives to the elements within an open shape.
OpenShape laid_out_lengths(const Buffer& buffer) {
  std::vector<Axis> from;
  for (const Expr var : buffer.layout->parameters)
    from.push_back({var, buffer.shape[from.size()], buffer.open_shape[from.size()]});
  const Analyzer analyzer;
  std::vector<Axis> to;
  for (const Expr index : buffer.layout->results) {
    to.push_back(fitted(analyzer, {index, buffer.layout_shape[to.size()]},
                        greatest(analyzer, index, from) + 1));
  }
  return open_shape_of(to);
}

/// The buffer as it is in memory.
Buffer stored(Buffer buffer) {
  if (buffer.layout && !buffer.open_shape.empty()) buffer.open_shape = laid_out_lengths(buffer);
  if (buffer.layout) buffer.shape = std::move(buffer.layout_shape);
  return {.name = buffer.name,
          .role = buffer.role,
          .type = buffer.type,
          .shape = buffer.shape,
          .open_shape = buffer.open_shape,
          .scope = buffer.scope,
          .alignments = buffer.alignments};
}

}  // namespace

const Stage& first_stage(const Node& node) {
  const auto* loop = std::get_if<Loop>(&node);
  return loop != nullptr ? first_stage(loop->body.front()) : std::get<Stage>(node);
}

Block Expander::allocating(std::span<const Buffer> buffers, Block body) {
  for (size_t i = buffers.size(); i-- > 0;)
    body = block_of(Allocate{.buffer = stored(buffers[i]), .body = std::move(body)});
  return body;
}

Expander::Expander(const Program& realized)
    : program(realized),
      sites(sites_of(realized)),
      users(sites),
      precomputed_(precomputed_tensors(realized)) {
  for (const Site& site : sites) {
    site_of_[site.stage] = &site;
    std::ranges::copy_if(site.loops, std::inserter(reduced_across_, reduced_across_.end()),
                         [&](const Loop* loop) { return site.reduces_across(*loop); });
    if (site.reduction_depth() < site.loops.size())
      reductions_from_[site.loops[site.reduction_depth()]].push_back(&site);
  }
  for (const Buffer& buffer : program.buffers) {
    const LoopPath home = home_of(users.of(buffer.name), buffer);
    const std::vector<Site> writers = writers_of(users.of(buffer.name), buffer.name);
    const auto beside =
        writers.empty() ? std::nullopt : accumulator_buffer(program, *writers[0].stage);
    std::vector<Buffer>& neighbours = living_in[home.empty() ? nullptr : home.back()];
    neighbours.push_back(buffer);
    if (beside) neighbours.push_back(*beside);
    if (!buffer.layout) continue;
    layouts_[buffer.name] = &*buffer.layout;
    if (beside) layouts_[beside->name] = &*buffer.layout;
  }
}

Kernel Expander::kernel() {
  Kernel kernel{.arena = program.arena, .target = program.target};
  for (const Node& root : program.body)
    append(precomputed_.contains(first_stage(root).tensor) ? kernel.setup : kernel.body,
           nest(root));

  const std::set<TensorName> in_setup = tensors_accessed(kernel.setup);
  const std::set<TensorName> in_body = tensors_accessed(kernel.body);
  std::vector<Buffer> setup_only;
  std::vector<Buffer> body_only;
  for (const Buffer& buffer : living_in[nullptr]) {
    if (buffer.role != Role::Let ||
        (in_setup.contains(buffer.name) && in_body.contains(buffer.name))) {
      kernel.parameters.push_back(stored(buffer));
    } else {
      (in_setup.contains(buffer.name) ? setup_only : body_only).push_back(buffer);
    }
  }
  kernel.setup = allocating(setup_only, std::move(kernel.setup));
  kernel.body = allocating(body_only, std::move(kernel.body));
  apply_layouts(kernel);
  return kernel;
}

Block Expander::expand(const Node& node) {
  if (const auto* stage = std::get_if<Stage>(&node)) {
    const Site& site = *site_of_.at(stage);
    return place(site, work(site, site.loops.size()));
  }
  const Loop& loop = std::get<Loop>(node);
  if (!loop.intrinsic.empty()) return tensorized(loop);

  Block body;
  for (const Node& inner : loop.body) append(body, expand(inner));
  Block block = repeat(loop, allocating(living_in[&loop], std::move(body)));
  const std::vector<const Site*>& reductions = reductions_from_[&loop];
  for (size_t i = reductions.size(); i-- > 0;)
    block = reduce(*reductions[i], reductions[i]->reduction_depth(), std::move(block));
  return block;
}

Block Expander::repeat(const Loop& loop, Block body) {
  // One after another, the threads of a reduction add their terms to the same element.
  const bool in_turn = reduced_across_.contains(&loop);
  return block_of(
      For{loop.var, loop.extent, in_turn ? LoopKind::Serial : loop.kind, std::move(body)});
}

Block Expander::work(const Site& site, size_t depth) {
  Block block = work_for(program, site, depth);
  const Site around = {site.stage,
                       {site.loops.begin(), site.loops.begin() + static_cast<ptrdiff_t>(depth)}};
  if (const auto prefetch = prefetch_for(program, precomputed_, around)) {
    for_each_statement(block, [&](Statement& statement) {
      if (auto* store = std::get_if<Store>(&statement)) store->prefetch = prefetch;
      if (auto* instruction = std::get_if<Instruction>(&statement))
        instruction->prefetch = prefetch;
    });
  }
  return block;
}

Block Expander::reduce(const Site& site, size_t depth, Block updates) {
  if (site.stage->part != Stage::Part::Whole) return updates;
  const Access results = results_of(site, depth);
  const Site start = start_of(site, depth);
  Block block =
      place(start, guarded(results.condition, start_for(program, *site.stage, results.indices)));
  for (size_t i = start.loops.size(); i-- > depth;)
    block = repeat(*start.loops[i], std::move(block));
  append(block, std::move(updates));
  return block;
}

/// The tile's loops are rewritten, so whatever belongs inside them moves just outside.
Block Expander::tensorized(const Loop& loop) {
  const Site& site = *site_of_.at(&first_stage(loop.body.front()));
  const size_t depth = std::ranges::find(site.loops, &loop) - site.loops.begin();
  Block block = place(site, work(site, depth));
  if (site.reduction_depth() >= depth) block = reduce(site, depth, std::move(block));
  for (const Loop* inner : std::span(site.loops).subspan(depth))
    block = allocating(living_in[inner], std::move(block));
  return block;
}

void Expander::apply_layouts(Kernel& kernel) const {
  if (layouts_.empty()) return;
  for (Block* block : blocks_of(kernel)) {
    rewrite_accesses(*block, [&](TensorName tensor, IndexList indices) {
      const auto layout = layouts_.find(tensor);
      return layout == layouts_.end() ? indices : apply_map(*layout->second, indices);
    });
  }
}

Kernel expand(const Program& program, const ArithOptions& options) {
  return Expander(guarded_by_lengths(realize(program, options))).kernel();
}

}  // namespace tilesmith
