#include "schedule/cpu_scheduler.h"

#include <algorithm>

namespace tilesmith {
namespace {

/// Reduction loops at most this long are unrolled around a tile.
constexpr int64_t short_reduction = 3;

}  // namespace

Panels Panels::along(size_t rank, size_t dimension, int64_t width) {
  Panels panels = {.sizes = {{dimension, width}}};
  for (size_t other = 0; other < rank; ++other) {
    if (other != dimension) panels.whole.push_back(other);
  }
  return panels;
}

std::string Panels::map() const {
  std::vector<std::string> from(sizes.size() + whole.size());
  for (size_t i = 0; i < from.size(); ++i) from[i] = fmt::format("v{}", i);
  std::vector<std::string> to;
  to.reserve(from.size() + sizes.size());
  for (const auto& [dimension, size] : sizes)
    to.push_back(fmt::format("v{} // {}", dimension, size));
  for (const size_t dimension : whole) to.push_back(from[dimension]);
  for (const auto& [dimension, size] : sizes)
    to.push_back(fmt::format("v{} % {}", dimension, size));
  return fmt::format("({}) -> [{}], pad=0", fmt::join(from, ", "), fmt::join(to, ", "));
}

Schedule CpuScheduler::schedule() && {
  inline_cheap_stages();
  for (const std::string& stage : unscheduled()) {
    if (steps.site(stage).stage->definition.reducer) schedule_reduction(stage);
  }
  for (const std::string& stage : unscheduled()) schedule_rows(stage);
  return steps.schedule();
}

void CpuScheduler::spread_over_threads(const LoopNames& loops, double work) {
  if (loops.empty() || work < work_worth_threads || steps.path(loops[0]).size() > 1) return;
  const auto fused = loops.size() == 1 ? loops : steps.attempt("fuse({})", fmt::join(loops, ", "));
  if (fused) steps.attempt("parallel({})", fused->front());
}

void CpuScheduler::schedule_rows(const std::string& stage) {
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

bool CpuScheduler::can_factor_into_lanes(const Stage& reduction, int64_t least_vectors) const {
  const Definition& definition = reduction.definition;
  const Axis& last = definition.reduction_axes.back();
  return !finds_index(*definition.reducer) &&
         last.extent >= least_vectors * cpu.lanes(definition.value.type()) &&
         runs_along(program(), reduction, last);
}

bool CpuScheduler::should_factor_into_lanes(const Stage& reduction) const {
  if (!can_factor_into_lanes(reduction, 4)) return false;
  const auto tile = best_tile(program(), reduction, cpu);
  return !tile ||
         tile->cost > 4.0 / static_cast<double>(cpu.lanes(reduction.definition.value.type()));
}

bool CpuScheduler::factor_into_lanes(const std::string& stage, const Number& width) {
  const std::string loop = steps.take("loops({})", stage).back();
  const auto partial =
      steps.attempt("rfactor({}, -1)", steps.take("split({}, [_, {}])", loop, width.text).back());
  if (partial) schedule_partials(partial->front(), stage);
  return partial.has_value();
}

void CpuScheduler::schedule_reduction(const std::string& stage) {
  const Stage reduction = *steps.site(stage).stage;
  if (!should_factor_into_lanes(reduction) ||
      !factor_into_lanes(stage, cpu.lanes(reduction.definition.value.type()))) {
    if (const auto tile = best_tile(program(), reduction, cpu)) schedule_tiles(stage, *tile);
  }
  scheduled.insert(stage);
}

void CpuScheduler::schedule_partials(const std::string& partial, const std::string& total) {
  const double work = work_of(steps.site(partial).stage->definition);
  LoopNames outer = own_loops(total);
  outer.pop_back();
  if (!outer.empty()) steps.take("compute_at({}, {})", partial, outer.back());
  LoopNames inner = own_loops(partial);
  if (!outer.empty()) {
    inner.erase(inner.begin(), inner.begin() + std::ssize(outer));
    std::ranges::rotate(inner, inner.begin() + 1);
    steps.take("reorder({})", fmt::join(inner, ", "));
  }
  steps.attempt("vectorize({})", inner.back());
  spread_over_threads(outer, work);
  scheduled.insert(partial);
}

void CpuScheduler::schedule_tiles(const std::string& stage, const RegisterTile& tile) {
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
  steps.take("transform_layout({}, {})", stage,
             Panels::along(rank, tile.lane_axis, tile.width()).map());
  schedule_accumulators(stage, tile, definition);
  for (const auto& [operand, dimension] : tile.packed) {
    const auto panels =
        Panels::along(program().buffer(operand).shape.size(), dimension, tile.width());
    if (const auto copy = pack(stage, operand, panels)) schedule_packing(*copy, panels);
  }
  steps.attempt("vectorize({})", inner.back());
  spread_over_threads(outer, work_of(definition));
}

void CpuScheduler::schedule_accumulators(const std::string& stage, const RegisterTile& tile,
                                         const Definition& definition) {
  const LoopNames all = steps.take("loops({})", stage);
  const auto reductions = std::span(all).last(definition.reduction_axes.size());
  const auto axes = std::span(all).subspan(all.size() - reductions.size() - definition.axes.size(),
                                           definition.axes.size());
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

std::optional<std::string> CpuScheduler::pack(const std::string& stage, TensorName operand,
                                              const Panels& panels) {
  const auto cache = steps.attempt("cache_read({}, {}, global)", stage, steps.name_of(operand));
  if (!cache) return std::nullopt;
  steps.attempt("transform_layout({}, {})", cache->front(), panels.map());
  return cache->front();
}

void CpuScheduler::schedule_packing(const std::string& stage, const Panels& panels) {
  const double work = work_of(steps.site(stage).stage->definition);
  const LoopNames axes = own_loops(stage);
  LoopNames outer;
  LoopNames inner;
  for (const auto& [dimension, size] : panels.sizes) {
    const LoopNames parts = steps.take("split({}, [_, {}])", axes[dimension], size);
    outer.push_back(parts[0]);
    inner.push_back(parts[1]);
  }
  for (const size_t dimension : panels.whole) outer.push_back(axes[dimension]);
  steps.take("reorder({}, {})", fmt::join(outer, ", "), fmt::join(inner, ", "));
  if (panels.sizes.back().first + 1 == axes.size()) steps.attempt("vectorize({})", inner.back());
  spread_over_threads({outer[0]}, work);
  scheduled.insert(stage);
}

}  // namespace tilesmith
