#include "schedule/default_schedule.h"

#include <algorithm>

#include "ir/traverse.h"
#include "schedule/constant_nests.h"
#include "schedule/register_tile.h"
#include "schedule/steps.h"

namespace tilesmith {
namespace {

using LoopNames = std::vector<std::string>;

/// Less work than this is done sooner than another thread could join in.
constexpr double work_worth_threads = 16384;
/// A long row is cut into pieces of this many elements, for the threads to share.
constexpr int64_t longest_row = 4096;
/// Reduction loops at most this long are unrolled around a tile.
constexpr int64_t short_reduction = 3;

bool is_costly(Expr value) {
  bool costly = false;
  for_each_node(value, [&](Expr e) { costly = costly || e.op() == Op::Div || e.op() >= Op::Exp; });
  return costly;
}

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

class DefaultScheduler {
 public:
  DefaultScheduler(const Workload& workload, const ScheduleOptions& options, const CpuModel& cpu)
      : steps_(Schedule(workload, options)),
        cpu_(cpu),
        precomputed_(precomputed_tensors(program(), sites_of(program()))) {}

  Schedule schedule() && {
    for (const std::string& stage : unscheduled()) {
      if (should_inline(steps_.site(stage))) steps_.attempt("compute_inline({})", stage);
    }
    for (const std::string& stage : unscheduled()) {
      if (steps_.site(stage).stage->definition.reducer) schedule_reduction(stage);
    }
    for (const std::string& stage : unscheduled()) schedule_rows(stage);
    return steps_.schedule();
  }

 private:
  const Program& program() const { return steps_.schedule().program(); }

  std::vector<std::string> unscheduled() const {
    std::vector<std::string> names;
    for (const Site& site : sites_of(program())) {
      const TensorName tensor = site.stage->tensor;
      if (precomputed_.contains(tensor) || work_of(site.stage->definition) == 0) continue;
      if (std::string name = steps_.name_of(tensor); !scheduled_.contains(name))
        names.push_back(std::move(name));
    }
    return names;
  }

  /// If that evaluates it no more often, or it is cheap and stays out of reductions.
  bool should_inline(const Site& site) const {
    const Stage& stage = *site.stage;
    if (stage.definition.reducer || program().buffer(stage.tensor).role == Role::Output)
      return false;
    double evaluations = 0;
    bool feeds_reduction = false;
    for (const Site& reader : readers_of(sites_of(program()), stage.tensor)) {
      const Definition& definition = reader.stage->definition;
      evaluations +=
          work_of(definition) * static_cast<double>(std::ranges::count(
                                    loads_in(definition.value), stage.tensor, &Expr::tensor));
      feeds_reduction = feeds_reduction || definition.reducer;
    }
    const double repeats = evaluations / work_of(stage.definition);
    const bool pads = stage.definition.value.op() == Op::Select;
    if (feeds_reduction) return repeats <= 1 && !pads;
    return repeats <= 1 || (repeats <= 4 && !is_costly(stage.definition.value) &&
                            loads_in(stage.definition.value).size() <= 2);
  }

  void spread_over_threads(const LoopNames& loops, double work) {
    if (loops.empty() || work < work_worth_threads) return;
    const auto fused =
        loops.size() == 1 ? loops : steps_.attempt("fuse({})", fmt::join(loops, ", "));
    if (fused) steps_.attempt("parallel({})", fused->front());
  }

  /// The last axis in lanes and the others on threads. With no such axis, the loops stay as they
  /// are.
  void schedule_rows(const std::string& stage) {
    const Definition definition = steps_.site(stage).stage->definition;
    const Shape shape = extents_of(definition.axes);
    const auto last =
        std::find_if(shape.rbegin(), shape.rend(), [](int64_t extent) { return extent > 1; });
    if (last == shape.rend()) return;
    LoopNames loops = steps_.take("loops({})", stage);
    loops.resize(shape.rend() - last);
    if (*last > longest_row) {
      const LoopNames parts = steps_.take("split({}, [_, {}])", loops.back(), longest_row);
      loops.back() = parts[0];
      loops.push_back(parts[1]);
    }
    steps_.attempt("vectorize({})", loops.back());
    loops.pop_back();
    spread_over_threads(loops, work_of(definition));
  }

  /// The stage that takes each finished tile: the only reader if that goes element by element, or
  /// else a copy out of a cache.
  std::string epilogue_of(const std::string& stage) {
    const Stage& reduction = *steps_.site(stage).stage;
    const Buffer& buffer = program().buffer(reduction.tensor);
    const std::vector<Site> readers = readers_of(sites_of(program()), buffer.name);
    if (buffer.role == Role::Let && readers.size() == 1) {
      const Definition& reader = readers[0].stage->definition;
      const auto is_in_step = [&](Expr load) {
        return load.tensor() != buffer.name ||
               std::ranges::equal(load.operands(), variables_of(reader.axes));
      };
      const std::string name = steps_.name_of(readers[0].stage->tensor);
      if (!reader.reducer && !scheduled_.contains(name) &&
          extents_of(reader.axes) == buffer.shape &&
          std::ranges::all_of(loads_in(reader.value), is_in_step)) {
        return name;
      }
    }
    return steps_.take("cache_write({}, local)", stage).front();
  }

  /// Gives each lane a partial result, where that is the way that the operands lie in memory.
  std::optional<std::string> factor_into_lanes(const std::string& stage,
                                               const std::optional<RegisterTile>& tile) {
    const Stage& reduction = *steps_.site(stage).stage;
    const Definition& definition = reduction.definition;
    const int64_t lanes = cpu_.vector_bytes / size_of(definition.value.type());
    const Axis& last = definition.reduction_axes.back();
    const double cost_in_lanes = 4.0 / static_cast<double>(lanes);
    if (finds_index(*definition.reducer) || last.extent < 4 * lanes ||
        (tile && tile->cost <= cost_in_lanes) || !runs_along(program(), reduction, last)) {
      return std::nullopt;
    }
    const std::string loop = steps_.take("loops({})", stage).back();
    const auto partial =
        steps_.attempt("rfactor({}, -1)", steps_.take("split({}, [_, {}])", loop, lanes).back());
    return partial ? std::optional(partial->front()) : std::nullopt;
  }

  void schedule_reduction(const std::string& stage) {
    const auto tile_for = [&](const std::string& name) {
      return best_tile(program(), *steps_.site(name).stage, cpu_);
    };
    auto tile = tile_for(stage);
    if (const auto partial = factor_into_lanes(stage, tile)) {
      // The partial results are computed where they are added up.
      schedule_partials(*partial, stage);
    } else if (tile) {
      schedule_tiles(stage, *tile);
    }
    scheduled_.insert(stage);
  }

  void schedule_partials(const std::string& partial, const std::string& total) {
    const double work = work_of(steps_.site(partial).stage->definition);
    LoopNames outer = steps_.take("loops({})", total);
    outer.pop_back();
    if (!outer.empty()) steps_.take("compute_at({}, {})", partial, outer.back());
    LoopNames inner = steps_.take("loops({})", partial);
    if (!outer.empty()) {
      inner.erase(inner.begin(), inner.begin() + 2 * std::ssize(outer));
      std::ranges::rotate(inner, inner.begin() + 1);
      steps_.take("reorder({})", fmt::join(inner, ", "));
    }
    steps_.attempt("vectorize({})", inner.back());
    spread_over_threads(outer, work);
    scheduled_.insert(partial);
  }

  void schedule_tiles(const std::string& stage, const RegisterTile& tile) {
    const Definition definition = steps_.site(stage).stage->definition;
    const size_t rank = definition.axes.size();
    const std::string epilogue = epilogue_of(stage);
    scheduled_.insert(epilogue);

    // Tiles go in the order of the axes, but with the rows innermost, so that neighbours share
    // their vector operand.
    const LoopNames axes = steps_.take("loops({})", epilogue);
    LoopNames outer;
    LoopNames inner;
    std::string row_tiles;
    for (size_t axis = 0; axis < rank; ++axis) {
      if (axis != tile.lane_axis && axis != tile.row_axis) {
        outer.push_back(axes[axis]);
        continue;
      }
      const LoopNames parts = steps_.take("split({}, [_, {}])", axes[axis],
                                          axis == tile.lane_axis ? tile.width() : tile.rows);
      (axis == tile.lane_axis ? outer.emplace_back() : row_tiles) = parts[0];
      inner.push_back(parts[1]);
    }
    if (tile.row_axis) outer.push_back(row_tiles);
    steps_.take("reorder({}, {})", fmt::join(outer, ", "), fmt::join(inner, ", "));
    steps_.take("compute_at({}, {})", stage, outer.back());
    steps_.take("transform_layout({}, {})", stage, blocked(rank, tile.lane_axis, tile.width()));
    schedule_accumulators(stage, tile, definition);
    pack_operands(stage, tile);
    steps_.attempt("vectorize({})", inner.back());
    spread_over_threads(outer, work_of(definition));
  }

  void schedule_accumulators(const std::string& stage, const RegisterTile& tile,
                             const Definition& definition) {
    const LoopNames all = steps_.take("loops({})", stage);
    const auto reductions = std::span(all).last(definition.reduction_axes.size());
    const auto axes = std::span(all).subspan(
        all.size() - reductions.size() - definition.axes.size(), definition.axes.size());
    const LoopNames lanes = steps_.take("split({}, [_, {}])", axes[tile.lane_axis], tile.lanes);

    LoopNames order;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (axis != tile.lane_axis && axis != tile.row_axis) order.push_back(axes[axis]);
    }
    order.insert(order.end(), reductions.begin(), reductions.end());
    if (tile.row_axis) order.push_back(axes[*tile.row_axis]);
    steps_.take("reorder({}, {})", fmt::join(order, ", "), fmt::join(lanes, ", "));
    if (reductions.size() > 1 && definition.reduction_axes.back().extent <= short_reduction)
      steps_.take("unroll({})", reductions.back());
    if (tile.row_axis) steps_.take("unroll({})", axes[*tile.row_axis]);
    steps_.take("unroll({})", lanes[0]);
    steps_.attempt("vectorize({})", lanes[1]);
  }

  void pack_operands(const std::string& stage, const RegisterTile& tile) {
    for (const auto& [tensor, dimension] : tile.packed) {
      const size_t rank = program().buffer(tensor).shape.size();
      const auto cache =
          steps_.attempt("cache_read({}, {}, global)", stage, steps_.name_of(tensor));
      if (!cache) continue;
      steps_.attempt("transform_layout({}, {})", cache->front(),
                     blocked(rank, dimension, tile.width()));
      schedule_packing(cache->front(), dimension, tile.width());
    }
  }

  /// Writes the blocks in order.
  void schedule_packing(const std::string& stage, size_t dimension, int64_t width) {
    LoopNames loops = steps_.take("loops({})", stage);
    const size_t rank = steps_.site(stage).stage->bindings.size();
    const double work = work_of(steps_.site(stage).stage->definition);
    loops.erase(loops.begin(), loops.end() - static_cast<ptrdiff_t>(rank));
    const LoopNames parts = steps_.take("split({}, [_, {}])", loops[dimension], width);
    loops.erase(loops.begin() + static_cast<ptrdiff_t>(dimension));
    loops.insert(loops.begin(), parts[0]);
    steps_.take("reorder({}, {})", fmt::join(loops, ", "), parts[1]);
    if (dimension + 1 == rank) steps_.attempt("vectorize({})", parts[1]);
    spread_over_threads({parts[0]}, work);
    scheduled_.insert(stage);
  }

  Steps steps_;
  CpuModel cpu_;
  std::set<TensorName> precomputed_;
  std::set<std::string> scheduled_;
};

}  // namespace

CpuModel host_cpu() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return {.vector_bytes = 64, .vector_registers = 32};
  return {.vector_bytes = __builtin_cpu_supports("avx2") ? 32 : 16, .vector_registers = 16};
#else
  return {.vector_bytes = 16, .vector_registers = 32};
#endif
}

Schedule default_schedule(const Workload& workload, const ScheduleOptions& options,
                          const CpuModel& cpu) {
  return DefaultScheduler(workload, options, cpu).schedule();
}

}  // namespace tilesmith
