#include "lower/gpu/spread.h"

#include <algorithm>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "ir/build.h"
#include "lower/gpu/mapping.h"
#include "schedule/legality/dataflow.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t default_threads = 256;
constexpr int64_t widest_vector = 4;

using Chain = std::vector<Loop*>;

int64_t iterations_of(const Chain& chain) {
  int64_t product = 1;
  for (const Loop* loop : chain) product *= axis_of(*loop).extent;
  return product;
}

/// Puts loops of the kind `outermost`, and then of `parts`, in the place of `chain`. They go
/// through its iterations in row-major order. A `vector` above 1 adds a last loop, and divides the
/// last extent of the chain.
void respread(Program& program, const Chain& chain, LoopKind outermost,
              std::span<const std::pair<LoopKind, int64_t>> parts, int64_t vector = 1) {
  const int64_t total = iterations_of(chain) / vector;
  int64_t inner = 1;
  for (const auto& [kind, extent] : parts) inner *= extent;

  std::vector<Loop> loops;
  const auto add = [&](LoopKind kind, int64_t extent) {
    loops.push_back(new_loop(program, "spread", extent));
    loops.back().kind = kind;
    return loops.back().var;
  };
  Expr rest = add(outermost, ceil_div(total, inner));
  for (const auto& [kind, extent] : parts) rest = rest * extent + add(kind, extent);
  const Expr exists = total % inner == 0 ? program.arena->boolean(true) : lt(rest, total);

  Substitution old;
  for (size_t i = chain.size(); i-- > 0;) {
    const int64_t lanes = i + 1 == chain.size() ? vector : 1;
    const int64_t extent = axis_of(*chain[i]).extent / lanes;
    const Expr digit = i == 0 ? rest : floormod(rest, extent);
    old.emplace(chain[i]->var, lanes == 1 ? digit : digit * lanes + add(LoopKind::Vector, lanes));
    rest = floordiv(rest, extent);
  }
  loops.back().body = std::move(chain.back()->body);
  for_each_stage(loops.back().body, [&](Stage& stage) {
    rebind(stage, old);
    stage.predicate = both(exists, stage.predicate);
  });
  Loop innermost = std::move(loops.back());
  loops.pop_back();
  *chain.front() = std::get<Loop>(nested(std::move(loops), std::move(innermost)));
}

/// An outermost nest, and what it takes to tell which of its loops can be spread.
struct Root {
  Program& program;
  Node& nest;
  const std::set<TensorName>& outside;
  const ArithOptions& options;
};

Loop* sole_loop(std::vector<Node>& body) {
  return body.size() == 1 ? std::get_if<Loop>(body.data()) : nullptr;
}

/// `first`, and each loop that is the whole body of the last, for as long as they can be spread.
Chain free_loops_from(const Root& root, Loop* first) {
  Chain chain;
  for (Loop* loop = first; loop != nullptr; loop = sole_loop(loop->body)) {
    // A loop that the schedule unrolled or vectorized is taken only if there is nothing else.
    const bool is_free =
        loop->kind == LoopKind::Serial || (iterations_of(chain) == 1 && !is_launched(loop->kind));
    const int64_t extent = axis_of(*loop).extent;
    if (!is_free || !loop->intrinsic.empty() || extent == 0 ||
        extent > max_elements / iterations_of(chain) ||
        !has_independent_iterations(root.program, root.nest, root.outside, loop->id,
                                    root.options)) {
      break;
    }
    chain.push_back(loop);
  }
  return chain;
}

/// The loops inside the reduction loops of a lone stage, if each element keeps to one iteration of
/// them from its start to its end.
Chain inner_free_loops(const Root& root, const Site& site) {
  for (Loop* loop = &std::get<Loop>(root.nest); loop != nullptr && loop->intrinsic.empty();
       loop = sole_loop(loop->body)) {
    Chain chain = free_loops_from(root, loop);
    if (iterations_of(chain) == 1) continue;
    const Access stores = stores_of(site, 0);
    const bool is_kept =
        determines(root.options, {}, {&stores, 1}, axes_of(LoopPath(chain.begin(), chain.end())),
                   root.program.buffer(site.stage->tensor).shape);
    return is_kept ? chain : Chain();
  }
  return {};
}

void bind_by_default(const Root& root) {
  Program& program = root.program;
  const std::vector<Site> sites = sites_of({&root.nest, 1});
  bool has_shared = false;
  for (const Site& site : sites) {
    if (std::ranges::any_of(site.loops, is_launched, &Loop::kind)) return;
    has_shared = has_shared || program.buffer(site.stage->tensor).scope == Scope::Shared;
  }
  Chain chain = free_loops_from(root, &std::get<Loop>(root.nest));
  if (iterations_of(chain) == 1 && sites.size() == 1 && !has_shared)
    chain = inner_free_loops(root, sites[0]);
  if (iterations_of(chain) == 1) return;

  // Each iteration has its own copy of a shared tensor, so it must be a block.
  const GpuLimits& limits = program.target.limits;
  const int64_t threads =
      has_shared ? 1 : std::min({default_threads, limits.threads, iterations_of(chain)});
  respread(program, chain, LoopKind::BlockX, {{{LoopKind::ThreadX, threads}}});
}

void fetch_together(const Root& root, StageId stage) {
  Program& program = root.program;
  const Site site = *find_site({&root.nest, 1}, stage);
  const auto own = std::span(site.loops).subspan(site.attachment_depth());
  if (own.empty() || std::ranges::any_of(own, is_launched, &Loop::kind)) return;
  const Chain chain = free_loops_from(root, &loop_of({&root.nest, 1}, own[0]->id));
  if (chain.empty()) return;

  const Grid grid = grid_of(program, site.loops[0]);
  const int64_t width = std::min(site.stage->fetch_width, widest_vector);
  int64_t vector = 1;
  while (2 * vector <= width && axis_of(*chain.back()).extent % (2 * vector) == 0) vector *= 2;
  std::vector<std::pair<LoopKind, int64_t>> threads;
  for (const LoopKind axis : {LoopKind::ThreadZ, LoopKind::ThreadY, LoopKind::ThreadX}) {
    // Beyond the limit the launch is refused anyway, and the product could overflow.
    const int64_t extent = std::min(grid[axis].extent, program.target.limits.threads);
    if (extent > 1) threads.emplace_back(axis, extent);
  }
  respread(program, chain, LoopKind::Serial, threads, vector);
}

}  // namespace

void spread_over_threads(Program& program, const ArithOptions& options) {
  std::set<TensorName> outside;
  const Users users(sites_of(program));
  for (const Buffer& buffer : program.buffers) {
    if (home_of(users.of(buffer.name), buffer).empty()) outside.insert(buffer.name);
  }
  for (Node& nest : program.body) {
    if (!std::holds_alternative<Loop>(nest)) continue;
    const Root root{program, nest, outside, options};
    bind_by_default(root);
    std::vector<StageId> fetches;
    for (const Site& site : sites_of({&nest, 1})) {
      if (site.stage->fetch_width > 0) fetches.push_back(site.stage->id);
    }
    for (const StageId stage : fetches) fetch_together(root, stage);
  }
}

}  // namespace tilesmith
