#include "schedule/default_schedule.h"

#include <algorithm>

#include "schedule/default_scheduler.h"
#include "schedule/register_tile.h"

namespace tilesmith {
namespace {

/// Less work than this is done sooner than another thread could join in.
constexpr double work_worth_threads = 16384;
/// A long row is cut into pieces of this many elements, for the threads to share.
constexpr int64_t longest_row = 4096;
/// Reduction loops at most this long are unrolled around a tile.
constexpr int64_t short_reduction = 3;

/// `(v0, v1, v2) -> [v1 // width, v0, v2, v1 % width]`, for dimension 1 of 3.
std::string blocked(size_t rank, size_t dimension, int64_t width) {
  std::vector<std::string> from(rank);
  for (size_t i = 0; i < rank; ++i) from[i] = fmt::format("v{}", i);
  std::vector<std::string> to = from;
  to.erase(to.begin() + static_cast<ptrdiff_t>(dimension));
  to.insert(to.begin(), fmt::format("{} // {}", from[dimension], width));
  to.push_back(fmt::format("{} % {}", from[dimension], width));
  return fmt::format("({}) -> [{}], pad=0", fmt::join(from, ", "), fmt::join(to, ", "));
}

class CpuScheduler : DefaultScheduler {
 public:
  CpuScheduler(const Workload& workload, const ScheduleOptions& options, const CpuModel& cpu)
      : DefaultScheduler(workload, options), cpu_(cpu) {}

  Schedule schedule() && {
    inline_cheap_stages();
    for (const std::string& stage : unscheduled()) {
      if (steps.site(stage).stage->definition.reducer) schedule_reduction(stage);
    }
    for (const std::string& stage : unscheduled()) schedule_rows(stage);
    return steps.schedule();
  }

 private:
  void spread_over_threads(const LoopNames& loops, double work) {
    if (loops.empty() || work < work_worth_threads) return;
    const auto fused =
        loops.size() == 1 ? loops : steps.attempt("fuse({})", fmt::join(loops, ", "));
    if (fused) steps.attempt("parallel({})", fused->front());
  }

  /// The last axis in lanes and the others on threads. With no such axis, the loops stay as they
  /// are.
  void schedule_rows(const std::string& stage) {
    const Definition definition = steps.site(stage).stage->definition;
    const Shape shape = extents_of(definition.axes);
    const auto last =
        std::find_if(shape.rbegin(), shape.rend(), [](int64_t extent) { return extent > 1; });
    if (last == shape.rend()) return;
    LoopNames loops = steps.take("loops({})", stage);
    loops.resize(shape.rend() - last);
    if (*last > longest_row) {
      const LoopNames parts = steps.take("split({}, [_, {}])", loops.back(), longest_row);
      loops.back() = parts[0];
      loops.push_back(parts[1]);
    }
    steps.attempt("vectorize({})", loops.back());
    loops.pop_back();
    spread_over_threads(loops, work_of(definition));
  }

  /// Gives each lane a partial result, where that is the way that the operands lie in memory.
  std::optional<std::string> factor_into_lanes(const std::string& stage,
                                               const std::optional<RegisterTile>& tile) {
    const Stage& reduction = *steps.site(stage).stage;
    const Definition& definition = reduction.definition;
    const int64_t lanes = cpu_.vector_bytes / size_of(definition.value.type());
    const Axis& last = definition.reduction_axes.back();
    const double cost_in_lanes = 4.0 / static_cast<double>(lanes);
    if (finds_index(*definition.reducer) || last.extent < 4 * lanes ||
        (tile && tile->cost <= cost_in_lanes) || !runs_along(program(), reduction, last)) {
      return std::nullopt;
    }
    const std::string loop = steps.take("loops({})", stage).back();
    const auto partial =
        steps.attempt("rfactor({}, -1)", steps.take("split({}, [_, {}])", loop, lanes).back());
    return partial ? std::optional(partial->front()) : std::nullopt;
  }

  void schedule_reduction(const std::string& stage) {
    const auto tile_for = [&](const std::string& name) {
      return best_tile(program(), *steps.site(name).stage, cpu_);
    };
    auto tile = tile_for(stage);
    if (const auto partial = factor_into_lanes(stage, tile)) {
      // The partial results are computed where they are added up.
      schedule_partials(*partial, stage);
    } else if (tile) {
      schedule_tiles(stage, *tile);
    }
    scheduled.insert(stage);
  }

  void schedule_partials(const std::string& partial, const std::string& total) {
    const double work = work_of(steps.site(partial).stage->definition);
    LoopNames outer = steps.take("loops({})", total);
    outer.pop_back();
    if (!outer.empty()) steps.take("compute_at({}, {})", partial, outer.back());
    LoopNames inner = steps.take("loops({})", partial);
    if (!outer.empty()) {
      inner.erase(inner.begin(), inner.begin() + 2 * std::ssize(outer));
      std::ranges::rotate(inner, inner.begin() + 1);
      steps.take("reorder({})", fmt::join(inner, ", "));
    }
    steps.attempt("vectorize({})", inner.back());
    spread_over_threads(outer, work);
    scheduled.insert(partial);
  }

  void schedule_tiles(const std::string& stage, const RegisterTile& tile) {
    const Definition definition = steps.site(stage).stage->definition;
    const size_t rank = definition.axes.size();
    const std::string epilogue = epilogue_of(stage);
    scheduled.insert(epilogue);

    // Tiles go in the order of the axes, but with the rows innermost, so that neighbours share
    // their vector operand.
    const LoopNames axes = steps.take("loops({})", epilogue);
    LoopNames outer;
    LoopNames inner;
    std::string row_tiles;
    for (size_t axis = 0; axis < rank; ++axis) {
      if (axis != tile.lane_axis && axis != tile.row_axis) {
        outer.push_back(axes[axis]);
        continue;
      }
      const LoopNames parts = steps.take("split({}, [_, {}])", axes[axis],
                                         axis == tile.lane_axis ? tile.width() : tile.rows);
      (axis == tile.lane_axis ? outer.emplace_back() : row_tiles) = parts[0];
      inner.push_back(parts[1]);
    }
    if (tile.row_axis) outer.push_back(row_tiles);
    steps.take("reorder({}, {})", fmt::join(outer, ", "), fmt::join(inner, ", "));
    steps.take("compute_at({}, {})", stage, outer.back());
    steps.take("transform_layout({}, {})", stage, blocked(rank, tile.lane_axis, tile.width()));
    schedule_accumulators(stage, tile, definition);
    pack_operands(stage, tile);
    steps.attempt("vectorize({})", inner.back());
    spread_over_threads(outer, work_of(definition));
  }

  void schedule_accumulators(const std::string& stage, const RegisterTile& tile,
                             const Definition& definition) {
    const LoopNames all = steps.take("loops({})", stage);
    const auto reductions = std::span(all).last(definition.reduction_axes.size());
    const auto axes = std::span(all).subspan(
        all.size() - reductions.size() - definition.axes.size(), definition.axes.size());
    const LoopNames lanes = steps.take("split({}, [_, {}])", axes[tile.lane_axis], tile.lanes);

    LoopNames order;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (axis != tile.lane_axis && axis != tile.row_axis) order.push_back(axes[axis]);
    }
    order.insert(order.end(), reductions.begin(), reductions.end());
    if (tile.row_axis) order.push_back(axes[*tile.row_axis]);
    steps.take("reorder({}, {})", fmt::join(order, ", "), fmt::join(lanes, ", "));
    if (reductions.size() > 1 && definition.reduction_axes.back().extent <= short_reduction)
      steps.take("unroll({})", reductions.back());
    if (tile.row_axis) steps.take("unroll({})", axes[*tile.row_axis]);
    steps.take("unroll({})", lanes[0]);
    steps.attempt("vectorize({})", lanes[1]);
  }

  void pack_operands(const std::string& stage, const RegisterTile& tile) {
    for (const auto& [tensor, dimension] : tile.packed) {
      const size_t rank = program().buffer(tensor).shape.size();
      const auto cache = steps.attempt("cache_read({}, {}, global)", stage, steps.name_of(tensor));
      if (!cache) continue;
      steps.attempt("transform_layout({}, {})", cache->front(),
                    blocked(rank, dimension, tile.width()));
      schedule_packing(cache->front(), dimension, tile.width());
    }
  }

  /// Writes the blocks in order.
  void schedule_packing(const std::string& stage, size_t dimension, int64_t width) {
    LoopNames loops = steps.take("loops({})", stage);
    const size_t rank = steps.site(stage).stage->bindings.size();
    const double work = work_of(steps.site(stage).stage->definition);
    loops.erase(loops.begin(), loops.end() - static_cast<ptrdiff_t>(rank));
    const LoopNames parts = steps.take("split({}, [_, {}])", loops[dimension], width);
    loops.erase(loops.begin() + static_cast<ptrdiff_t>(dimension));
    loops.insert(loops.begin(), parts[0]);
    steps.take("reorder({}, {})", fmt::join(loops, ", "), parts[1]);
    if (dimension + 1 == rank) steps.attempt("vectorize({})", parts[1]);
    spread_over_threads({parts[0]}, work);
    scheduled.insert(stage);
  }

  CpuModel cpu_;
};

}  // namespace

CpuModel model_of(const Cpu& cpu) {
  if (cpu.architecture == Architecture::AArch64)
    return {.vector_bytes = 16, .vector_registers = 32};
  if (cpu.has("avx512f")) return {.vector_bytes = 64, .vector_registers = 32};
  return {.vector_bytes = cpu.has("avx2") ? 32 : 16, .vector_registers = 16};
}

Schedule default_schedule(const Workload& workload, const ScheduleOptions& options,
                          const CpuModel& cpu) {
  if (options.target.is_gpu()) return default_gpu_schedule(workload, options);
  return CpuScheduler(workload, options, cpu).schedule();
}

}  // namespace tilesmith
