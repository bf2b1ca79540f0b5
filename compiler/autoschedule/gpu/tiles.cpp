// A GPU's rules for products: tiles of results in registers, and of operands in shared memory.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "autoschedule/gpu/scheduler.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t most_tile_threads = 512;
constexpr int64_t alignment_slack = 16;
/// A tile has two sides, one for each operand of the product.
constexpr int64_t threads_a_side = 16;
constexpr int64_t results_a_side = 4;

/// The largest factor up to `most` that divides `extent`, unless that gives up more than half.
int64_t factor_of(int64_t extent, int64_t most) {
  most = std::min(extent, most);
  for (int64_t factor = most; 2 * factor > most; --factor) {
    if (extent % factor == 0) return factor;
  }
  return most;
}

}  // namespace

std::vector<GpuScheduler::Tiling> GpuScheduler::tilings_for(const Definition& definition) {
  const std::vector<Expr> loads = loads_in(definition.value);
  const auto is_gather = [](Expr load) {
    return std::ranges::any_of(load.operands(), &Expr::reads_memory);
  };
  if (loads.size() != 2 || loads[0].tensor() == loads[1].tensor() ||
      std::ranges::any_of(loads, is_gather) || finds_index(*definition.reducer)) {
    return {};
  }
  std::vector<Tiling> tilings(definition.axes.size());
  for (const Expr load : loads) {
    int64_t threads = threads_a_side;
    int64_t results = results_a_side;
    for (size_t i = tilings.size(); i-- > 0;) {
      const auto& [var, extent, open] = definition.axes[i];
      if (contains(load, var) || !contains(definition.value, var)) continue;
      const int64_t across = factor_of(extent, threads);
      const int64_t each = factor_of(ceil_div(extent, across), results);
      const bool is_last = i + 1 == tilings.size();
      tilings[i] = {
          .virtuals = is_last ? each : 1, .threads = across, .results = is_last ? 1 : each};
      threads /= across;
      results /= each;
    }
    if (threads == threads_a_side) return {};
  }
  return tilings;
}

bool GpuScheduler::schedule_tiles(const std::string& stage, std::vector<Tiling> tilings,
                                  const std::string& key) {
  const Definition definition = steps.site(stage).stage->definition;
  int64_t threads = std::min(most_threads_, most_tile_threads);
  int64_t results = most_results;
  for (size_t axis = tilings.size(); axis-- > 0;) {
    const auto is_along = [&](Expr load) { return contains(load, definition.axes[axis].var); };
    if (std::ranges::all_of(loads_in(definition.value), is_along)) continue;
    int64_t extent = definition.axes[axis].extent;
    const auto choose = [&](std::string_view name, Number& size, int64_t most, int64_t& room) {
      std::vector<Option> sizes = tile_sizes(extent, std::min(most, room));
      for (Option& option : sizes) {
        if (2 * option.value >= size.value && option.value <= 2 * size.value) option.weight *= 4;
      }
      size = sampler_.pick(fmt::format("{}_{}{}", key, name, axis), sizes, size.value);
      room /= size.value;
      extent = ceil_div(extent, size.value);
    };
    choose("threads", tilings[axis].threads, 64, threads);
    choose("results", tilings[axis].results, 8, results);
    choose("virtuals", tilings[axis].virtuals, 4, results);
  }
  const std::vector<Option> terms = {{4}, {9}, {18}, {36}, {72}};
  return try_tiles(stage, tilings,
                   {.terms = sampler_.pick(key + "_terms", terms, 36).value,
                    .width = sampler_.pick(key + "_fetch", doublings(1, 4), 4),
                    .skews = sampler_.toss(key + "_skews", false)});
}

bool GpuScheduler::try_tiles(const std::string& stage, std::span<const Tiling> tilings,
                             Staging staging) {
  const auto unrolled = [&](const std::string& /*block*/, const LoopNames& results) {
    for (const std::string& loop : results) steps.take(step::run_as(loop, LoopKind::Unrolled));
  };
  const auto fits = [&] {
    const std::string epilogue = epilogue_of(stage);
    accumulate_at(stage, tile_results(epilogue, tilings));
    if (!stage_operands(add_in_blocks(stage, unrolled), staging)) return false;
    scheduled.insert(epilogue);
    return true;
  };
  for (const int64_t terms : {staging.terms, int64_t{8}, int64_t{1}}) {
    staging.terms = std::min(staging.terms, terms);
    if (steps.tentatively(fits)) return true;
  }
  return false;
}

std::string GpuScheduler::tile_results(const std::string& stage, std::span<const Tiling> tilings) {
  const LoopNames axes = steps.take(step::loops(stage));
  std::array<LoopNames, 4> levels;  // Blocks, virtual threads, threads, and each thread's own.
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto& [virtuals, threads, results] = tilings[i];
    const LoopNames parts = steps.take(step::split(axes[i], {rest, virtuals, threads, results}));
    for (size_t level = 0; level < levels.size(); ++level) levels[level].push_back(parts[level]);
  }
  steps.take(step::reorder(joined({levels[0], levels[1], levels[2], levels[3]})));
  for (const std::string& loop : levels[3]) steps.take(step::run_as(loop, LoopKind::Unrolled));

  steps.take(step::run_as(fused(levels[0]), LoopKind::BlockX));
  steps.take(step::run_as(fused(levels[1]), LoopKind::VirtualX));
  const std::string thread = fused(levels[2]);
  steps.take(step::run_as(thread, LoopKind::ThreadX));
  return thread;
}

bool GpuScheduler::stage_operands(const std::string& stage, const Staging& staging) {
  const Definition definition = steps.site(stage).stage->definition;
  int64_t terms = staging.terms;
  const LoopNames all = steps.take(step::loops(stage));
  const auto reductions = std::span(all).last(definition.reduction_axes.size());
  const auto axes =
      std::span(all).last(reductions.size() + definition.axes.size()).first(definition.axes.size());
  size_t cut = reductions.size() - 1;
  for (; cut > 0 && definition.reduction_axes[cut].extent <= terms; --cut)
    terms /= definition.reduction_axes[cut].extent;
  const auto most = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(terms)));
  const LoopNames parts = steps.take(
      step::split(reductions[cut], {rest, factor_of(definition.reduction_axes[cut].extent, most)}));
  LoopNames order(reductions.begin(), reductions.end());
  order[cut] = parts[1];
  order.insert(order.begin() + static_cast<ptrdiff_t>(cut), parts[0]);
  if (!steps.attempt(step::reorder(joined({order, {axes.begin(), axes.end()}})))) return false;
  for (const std::string& loop : axes) steps.take(step::run_as(loop, LoopKind::Unrolled));

  int64_t bytes = 0;
  for (const Expr load : loads_in(definition.value)) {
    const std::string source = steps.name_of(load.tensor());
    const auto cache = steps.attempt(step::cache_read(stage, source, Scope::Shared));
    if (!cache || !steps.attempt(step::compute_at(cache->front(), parts[0]))) return false;
    steps.take(step::cooperative_fetch(cache->front(), staging.width));
    const bool is_skewed =
        staging.skews && steps.attempt(step::storage_align(cache->front(), -2, 2, 1));
    const Site fetch = steps.site(cache->front());
    const int64_t size =
        element_count(extents_of(axes_of(std::span(fetch.loops).last(load.operands().size()))));
    bytes += ((is_skewed ? size + (size / 2) : size) * size_of(load.type())) + alignment_slack;
    scheduled.insert(cache->front());
    if (is_padding(load.tensor())) steps.attempt(step::compute_inline(source));
  }
  return bytes <= program().target.limits.shared_bytes;
}

bool GpuScheduler::is_padding(TensorName tensor) const {
  const std::vector<Site> writers = program().writers_of(tensor);
  if (writers.empty() || !is_unscheduled(writers[0])) return false;
  const Definition& definition = writers[0].stage->definition;
  return !definition.reducer && is_cheap(definition.value) &&
         program().readers_of(tensor).size() == 1;
}

}  // namespace tilesmith
