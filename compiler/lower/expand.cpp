// Spells out what a loop program means.
//
//   for k<6                       allocate S: f32[4]
//     for i<4                       for i<4
//       S[i] = sum(k; ...)   =>       S[i] = 0.0
//                                   for k<6
//                                     for i<4
//                                       S[i] = S[i] + ...

#include <algorithm>
#include <map>

#include "lower/lower.h"
#include "lower/realize.h"
#include "lower/stores.h"
#include "lower/walk.h"
#include "schedule/constant_nests.h"
#include "schedule/footprint.h"

namespace tilesmith {
namespace {

/// The buffer as it is in memory.
Buffer stored(Buffer buffer) {
  if (buffer.layout) buffer.shape = std::move(buffer.layout_shape);
  return {.name = buffer.name,
          .role = buffer.role,
          .type = buffer.type,
          .shape = buffer.shape,
          .scope = buffer.scope,
          .alignments = buffer.alignments};
}

Block allocating(std::span<const Buffer> buffers, Block body) {
  for (size_t i = buffers.size(); i-- > 0;)
    body = block_of(Allocate{.buffer = stored(buffers[i]), .body = std::move(body)});
  return body;
}

class Expander {
 public:
  explicit Expander(const Program& program) : program_(program), sites_(sites_of(program)) {
    for (const Site& site : sites_) {
      if (site.stage->definition.reducer && site.stage->part == Stage::Part::Whole) {
        starts_before_[site.loops[site.reduction_depth()]].push_back(&site);
      }
    }
    for (const Buffer& buffer : program.buffers) {
      const LoopPath home = home_of(sites_, buffer);
      const std::vector<Site> writers = writers_of(sites_, buffer.name);
      const auto best =
          writers.empty() ? std::nullopt : best_term_buffer(program, *writers[0].stage);
      std::vector<Buffer>& neighbours = living_in_[home.empty() ? nullptr : home.back()];
      neighbours.push_back(buffer);
      if (best) neighbours.push_back(*best);
    }
  }

  Kernel kernel() {
    Kernel kernel{.arena = program_.arena};
    const std::set<TensorName> precomputed = precomputed_tensors(program_, sites_);
    for (const Node& nest : program_.body) {
      append(precomputed.contains(first_stage(nest).tensor) ? kernel.setup : kernel.body,
             expand(nest));
    }

    const std::set<TensorName> in_setup = tensors_accessed(kernel.setup);
    const std::set<TensorName> in_body = tensors_accessed(kernel.body);
    std::vector<Buffer> setup_only;
    std::vector<Buffer> body_only;
    for (const Buffer& buffer : living_in_[nullptr]) {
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

 private:
  static const Stage& first_stage(const Node& node) {
    const auto* loop = std::get_if<Loop>(&node);
    return loop != nullptr ? first_stage(loop->body.front()) : std::get<Stage>(node);
  }

  Block expand(const Node& node) {
    if (const auto* stage = std::get_if<Stage>(&node))
      return guarded(stage->predicate, stores_for(program_, *stage));
    const Loop& loop = std::get<Loop>(node);
    if (!loop.intrinsic.empty()) return tensorized(loop);

    Block block;
    for (const Site* site : starts_before_[&loop])
      append(block, start_nest(*site, site->reduction_depth()));
    Block body;
    for (const Node& inner : loop.body) append(body, expand(inner));
    block.emplace_back(
        For{loop.var, loop.extent, loop.kind, allocating(living_in_[&loop], std::move(body))});
    return block;
  }

  /// The tile's loops are rewritten, so whatever belongs inside them moves just outside.
  Block tensorized(const Loop& loop) {
    const Site& site =
        *std::ranges::find_if(sites_, [&](const Site& s) { return s.is_under(loop.id); });
    const size_t depth = std::ranges::find(site.loops, &loop) - site.loops.begin();
    const bool starts_here =
        site.stage->part == Stage::Part::Whole && site.reduction_depth() >= depth;
    Block block = starts_here ? start_nest(site, depth) : Block();
    append(block, tile_for(program_, site, depth));
    for (const Loop* inner : std::span(site.loops).subspan(depth))
      block = allocating(living_in_[inner], std::move(block));
    return block;
  }

  Block start_nest(const Site& site, size_t depth) const {
    const Access results = results_of(site, depth);
    Block nest = guarded(results.condition, start_for(program_, *site.stage, results.indices));
    for (size_t i = results.loops.size(); i-- > 0;) {
      const Loop& loop = **std::ranges::find(site.loops, results.loops[i].var, &Loop::var);
      nest = block_of(For{loop.var, loop.extent, loop.kind, std::move(nest)});
    }
    return nest;
  }

  void apply_layouts(Kernel& kernel) const {
    std::map<TensorName, const IndexMap*> layouts;
    for (const auto& [home, buffers] : living_in_) {
      for (const Buffer& buffer : buffers) {
        if (buffer.layout) layouts.emplace(buffer.name, &*buffer.layout);
      }
    }
    if (layouts.empty()) return;
    for (Block* block : blocks_of(kernel)) {
      rewrite_accesses(*block, [&](TensorName tensor, Indices indices) {
        const auto layout = layouts.find(tensor);
        if (layout == layouts.end()) return indices;
        Substitution element;
        for (size_t i = 0; i < indices.size(); ++i)
          element.emplace(layout->second->parameters[i], indices[i]);
        return substitute(layout->second->results, element);
      });
    }
  }

  const Program& program_;
  std::vector<Site> sites_;
  std::map<const Loop*, std::vector<const Site*>> starts_before_;
  std::map<const Loop*, std::vector<Buffer>> living_in_;  ///< Under null, those at the root.
};

}  // namespace

Kernel expand(const Program& program, const ArithOptions& options) {
  return Expander(realize(program, options)).kernel();
}

}  // namespace tilesmith
