// The default schedule on a GPU. Products go through tiles in shared memory, long reductions across
// threads, and all else gets one element a thread, with neighbours in memory on neighbouring
// threads.

#include <algorithm>
#include <bit>

#include "ir/traverse.h"
#include "schedule/default_scheduler.h"
#include "schedule/register_tile.h"

namespace tilesmith {
namespace {

constexpr int64_t usual_threads = 256;
/// A tile has two sides, one for each operand of the product.
constexpr int64_t threads_a_side = 16;
constexpr int64_t results_a_side = 4;
/// With fewer results than this, only a reduction's terms can keep a GPU busy.
constexpr int64_t few_results = 1024;

/// The largest factor up to `most` that divides `extent`, unless that gives up more than half.
int64_t factor_of(int64_t extent, int64_t most) {
  most = std::min(extent, most);
  for (int64_t factor = most; 2 * factor > most; --factor) {
    if (extent % factor == 0) return factor;
  }
  return most;
}

/// How one axis is tiled.
struct Tiling {
  int64_t threads = 1;
  int64_t results = 1;  ///< Of each thread.
  /// Whether a thread's results lie `threads` apart, so that those of neighbours are adjacent.
  bool is_strided = false;
};

/// Tiles the axes along which one operand of a product stays the same. Empty if there are none.
std::vector<Tiling> tilings_for(const Definition& definition) {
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
      const auto& [var, extent] = definition.axes[i];
      if (contains(load, var) || !contains(definition.value, var)) continue;
      Tiling& tiling = tilings[i];
      tiling.threads = factor_of(extent, threads);
      tiling.results = factor_of((extent + tiling.threads - 1) / tiling.threads, results);
      tiling.is_strided = i + 1 == tilings.size();
      threads /= tiling.threads;
      results /= tiling.results;
    }
    if (threads == threads_a_side) return {};
  }
  return tilings;
}

class GpuScheduler : DefaultScheduler {
 public:
  GpuScheduler(const Workload& workload, const ScheduleOptions& options)
      : DefaultScheduler(workload, options),
        threads_(std::min(usual_threads, options.target.limits.threads)) {}

  Schedule schedule() && {
    inline_cheap_stages();
    for (const std::string& stage : unscheduled()) {
      if (steps.site(stage).stage->definition.reducer) schedule_reduction(stage);
    }
    for (const std::string& stage : unscheduled()) one_element_a_thread(stage);
    return steps.schedule();
  }

 private:
  std::string fused(std::span<const std::string> loops) {
    return loops.size() == 1 ? loops[0] : steps.take("fuse({})", fmt::join(loops, ", ")).front();
  }

  /// Returns the loop of the threads, if the stage has any axis.
  std::optional<std::string> one_element_a_thread(const std::string& stage) {
    const Shape shape = extents_of(steps.site(stage).stage->definition.axes);
    if (shape.empty()) return std::nullopt;
    const LoopNames parts = steps.take("split({}, [_, {}])", fused(steps.take("loops({})", stage)),
                                       std::min(threads_, element_count(shape)));
    steps.take("bind({}, blockIdx.x)", parts[0]);
    steps.take("bind({}, threadIdx.x)", parts[1]);
    return parts[1];
  }

  void schedule_reduction(const std::string& stage) {
    const Stage& reduction = *steps.site(stage).stage;
    const Definition definition = reduction.definition;
    const int64_t results = element_count(extents_of(definition.axes));
    const double terms = work_of(definition) / static_cast<double>(results);
    const bool is_long = terms >= warp_size && terms <= max_elements &&
                         (results < few_results ||
                          runs_along(program(), reduction, definition.reduction_axes.back()));

    if (!try_tiles(stage, definition)) {
      if (is_long) {
        across_threads(stage, definition.axes.size(), results, static_cast<int64_t>(terms));
      } else if (!definition.axes.empty()) {
        const std::string epilogue = epilogue_of(stage);
        accumulate_at(stage, *one_element_a_thread(epilogue));
        scheduled.insert(epilogue);
      }
    }
    scheduled.insert(stage);
  }

  void accumulate_at(const std::string& stage, const std::string& thread) {
    steps.take("compute_at({}, {})", stage, thread);
    steps.take("set_scope({}, local)", stage);
  }

  /// A warp for each result, or a whole block where results are few and long.
  void across_threads(const std::string& stage, size_t rank, int64_t results, int64_t terms) {
    const bool takes_block = results < few_results && terms >= 8 * threads_;
    const int64_t row = takes_block ? threads_ : std::min(warp_size, threads_);
    const LoopNames loops = steps.take("loops({})", stage);
    const std::string lanes =
        steps.take("split({}, [_, {}])", fused(std::span(loops).subspan(rank)), row).back();
    if (rank > 0) {
      const LoopNames rows = steps.take("split({}, [_, {}])", fused(std::span(loops).first(rank)),
                                        std::min(threads_ / row, results));
      steps.take("bind({}, blockIdx.x)", rows[0]);
      steps.take("bind({}, threadIdx.y)", rows[1]);
    }
    steps.take("bind({}, threadIdx.x)", lanes);
  }

  /// With ever fewer terms at a time, until the tiles fit in shared memory.
  bool try_tiles(const std::string& stage, const Definition& definition) {
    const std::vector<Tiling> tilings = tilings_for(definition);
    if (tilings.empty() || threads_ < threads_a_side * threads_a_side) return false;
    const Steps before = steps;
    const std::string epilogue = epilogue_of(stage);
    accumulate_at(stage, tile_results(epilogue, tilings));
    const Steps tiled = steps;
    for (const int64_t terms : {36, 8, 1}) {
      if (stage_operands(stage, definition, terms)) {
        scheduled.insert(epilogue);
        return true;
      }
      steps = tiled;
    }
    steps = before;
    return false;
  }

  /// Returns the loop of the threads.
  std::string tile_results(const std::string& stage, std::span<const Tiling> tilings) {
    const LoopNames axes = steps.take("loops({})", stage);
    std::array<LoopNames, 4> levels;  // Blocks, virtual threads, threads, and each thread's own.
    for (size_t i = 0; i < axes.size(); ++i) {
      const auto [threads, results, is_strided] = tilings[i];
      const LoopNames parts =
          steps.take("split({}, [_, {}, {}, {}])", axes[i], is_strided ? results : 1, threads,
                     is_strided ? 1 : results);
      for (size_t level = 0; level < levels.size(); ++level) levels[level].push_back(parts[level]);
    }
    LoopNames order;
    for (const LoopNames& level : levels) order.insert(order.end(), level.begin(), level.end());
    steps.take("reorder({})", fmt::join(order, ", "));
    for (const std::string& loop : levels[3]) steps.take("unroll({})", loop);

    steps.take("bind({}, blockIdx.x)", fused(levels[0]));
    steps.take("bind({}, vthread.x)", fused(levels[1]));
    const std::string thread = fused(levels[2]);
    steps.take("bind({}, threadIdx.x)", thread);
    return thread;
  }

  /// Brings the operands into shared memory, for up to `terms` terms at a time. Returns whether
  /// they fit there.
  bool stage_operands(const std::string& stage, const Definition& definition, int64_t terms) {
    const LoopNames all = steps.take("loops({})", stage);
    const auto reductions = std::span(all).last(definition.reduction_axes.size());
    const auto axes = std::span(all)
                          .last(reductions.size() + definition.axes.size())
                          .first(definition.axes.size());
    size_t cut = reductions.size() - 1;
    for (; cut > 0 && definition.reduction_axes[cut].extent <= terms; --cut)
      terms /= definition.reduction_axes[cut].extent;
    const auto most = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(terms)));
    const LoopNames parts = steps.take("split({}, [_, {}])", reductions[cut],
                                       factor_of(definition.reduction_axes[cut].extent, most));
    LoopNames order(reductions.begin(), reductions.end());
    order[cut] = parts[1];
    order.insert(order.begin() + static_cast<ptrdiff_t>(cut), parts[0]);
    if (!steps.attempt("reorder({}, {})", fmt::join(order, ", "), fmt::join(axes, ", ")))
      return false;
    for (const std::string& loop : axes) steps.take("unroll({})", loop);

    int64_t bytes = 0;
    for (const Expr load : loads_in(definition.value)) {
      const std::string source = steps.name_of(load.tensor());
      const auto cache = steps.attempt("cache_read({}, {}, shared)", stage, source);
      if (!cache || !steps.attempt("compute_at({}, {})", cache->front(), parts[0])) return false;
      steps.take("cooperative_fetch({}, 4)", cache->front());
      const Site fetch = steps.site(cache->front());
      const int64_t size =
          element_count(extents_of(axes_of(std::span(fetch.loops).last(load.operands().size()))));
      bytes += (size * size_of(load.type())) + alignment_slack;
      scheduled.insert(cache->front());
      if (is_padding(source, load.tensor())) steps.attempt("compute_inline({})", source);
    }
    return bytes <= program().target.limits.shared_bytes;
  }

  /// Or another cheap stage that only the fetch reads, and that is better computed there.
  bool is_padding(const std::string& stage, TensorName tensor) const {
    const std::vector<std::string> waiting = unscheduled();
    if (std::ranges::count(waiting, stage) == 0) return false;
    const Definition& definition = steps.site(stage).stage->definition;
    return !definition.reducer && is_cheap(definition.value) &&
           readers_of(sites_of(program()), tensor).size() == 1;
  }

  static constexpr int64_t alignment_slack = 16;
  int64_t threads_;
};

}  // namespace

Schedule default_gpu_schedule(const Workload& workload, const ScheduleOptions& options) {
  return GpuScheduler(workload, options).schedule();
}

}  // namespace tilesmith
