#include "autoschedule/gpu/scheduler.h"

#include <algorithm>
#include <bit>

#include "autoschedule/register_tile.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t threads_a_block = 256;
constexpr int64_t alignment_slack = 16;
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

}  // namespace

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

GpuScheduler::GpuScheduler(const Workload& workload, const ScheduleOptions& options)
    : DefaultScheduler(workload, options),
      usual_threads(std::min(threads_a_block, options.target.limits.threads)) {}

Schedule GpuScheduler::schedule() && {
  inline_cheap_stages();
  for (const std::string& stage : unscheduled()) {
    if (steps.site(stage).stage->definition.reducer) schedule_reduction(stage);
  }
  for (const std::string& stage : unscheduled()) one_element_a_thread(stage, usual_threads);
  return finish();
}

std::string GpuScheduler::fused(std::span<const std::string> loops) {
  return loops.size() == 1 ? loops[0] : steps.take("fuse({})", fmt::join(loops, ", ")).front();
}

std::optional<std::string> GpuScheduler::one_element_a_thread(const std::string& stage,
                                                              const Number& threads) {
  const Shape shape = extents_of(steps.site(stage).stage->definition.axes);
  if (shape.empty()) return std::nullopt;
  const LoopNames parts = steps.take(
      "split({}, [_, {}])", fused(steps.take("loops({})", stage)),
      threads.value <= element_count(shape) ? threads.text : Number(element_count(shape)).text);
  steps.take("bind({}, blockIdx.x)", parts[0]);
  steps.take("bind({}, threadIdx.x)", parts[1]);
  return parts[1];
}

bool GpuScheduler::is_long(const Stage& reduction) const {
  const Definition& definition = reduction.definition;
  const int64_t results = element_count(extents_of(definition.axes));
  const double terms = work_of(definition) / static_cast<double>(results);
  return terms >= warp_size && terms <= max_elements &&
         (results < few_results ||
          runs_along(program(), reduction, definition.reduction_axes.back()));
}

int64_t GpuScheduler::usual_row(const Definition& definition) const {
  const bool takes_block =
      element_count(extents_of(definition.axes)) < few_results &&
      element_count(extents_of(definition.reduction_axes)) >= 8 * usual_threads;
  return takes_block ? usual_threads : std::min(warp_size, usual_threads);
}

void GpuScheduler::schedule_reduction(const std::string& stage) {
  const Stage reduction = *steps.site(stage).stage;
  const std::vector<Tiling> tilings = tilings_for(reduction.definition);
  if (tilings.empty() || usual_threads < threads_a_side * threads_a_side ||
      !try_tiles(stage, tilings, {})) {
    if (is_long(reduction)) {
      across_threads(stage, usual_row(reduction.definition), usual_threads);
    } else {
      one_result_a_thread(stage, usual_threads);
    }
  }
  scheduled.insert(stage);
}

void GpuScheduler::one_result_a_thread(const std::string& stage, const Number& threads) {
  if (steps.site(stage).stage->definition.axes.empty()) return;
  const std::string epilogue = epilogue_of(stage);
  accumulate_at(stage, *one_element_a_thread(epilogue, threads));
  scheduled.insert(epilogue);
}

void GpuScheduler::accumulate_at(const std::string& stage, const std::string& thread) {
  steps.take("compute_at({}, {})", stage, thread);
  steps.take("set_scope({}, local)", stage);
}

void GpuScheduler::across_threads(const std::string& stage, const Number& row, int64_t threads) {
  const Shape shape = extents_of(steps.site(stage).stage->definition.axes);
  const size_t rank = shape.size();
  const LoopNames loops = steps.take("loops({})", stage);
  if (rank > 0) {
    const LoopNames rows =
        steps.take("split({}, [_, {}])", fused(std::span(loops).first(rank)),
                   std::clamp<int64_t>(threads / row.value, 1, element_count(shape)));
    steps.take("bind({}, blockIdx.x)", rows[0]);
    steps.take("bind({}, threadIdx.y)", rows[1]);
  }
  const std::string summed = add_in_blocks(stage, {}, row.value);
  const LoopNames all = steps.take("loops({})", summed);
  const auto terms =
      std::span(all).last(steps.site(summed).stage->definition.reduction_axes.size());
  steps.take("bind({}, threadIdx.x)",
             steps.take("split({}, [_, {}])", fused(terms), row.text).back());
}

bool GpuScheduler::try_tiles(const std::string& stage, std::span<const Tiling> tilings,
                             Staging staging) {
  const auto unrolled = [&](const std::string& /*block*/, const LoopNames& results) {
    for (const std::string& loop : results) steps.take("unroll({})", loop);
  };
  const Steps before = steps;
  for (const int64_t terms : {staging.terms, int64_t{8}, int64_t{1}}) {
    staging.terms = std::min(staging.terms, terms);
    const std::string epilogue = epilogue_of(stage);
    accumulate_at(stage, tile_results(epilogue, tilings));
    if (stage_operands(add_in_blocks(stage, unrolled), staging)) {
      scheduled.insert(epilogue);
      return true;
    }
    steps = before;
  }
  return false;
}

std::string GpuScheduler::tile_results(const std::string& stage, std::span<const Tiling> tilings) {
  const LoopNames axes = steps.take("loops({})", stage);
  std::array<LoopNames, 4> levels;  // Blocks, virtual threads, threads, and each thread's own.
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto& [virtuals, threads, results] = tilings[i];
    const LoopNames parts = steps.take("split({}, [_, {}, {}, {}])", axes[i], virtuals.text,
                                       threads.text, results.text);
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

bool GpuScheduler::stage_operands(const std::string& stage, const Staging& staging) {
  const Definition definition = steps.site(stage).stage->definition;
  int64_t terms = staging.terms;
  const LoopNames all = steps.take("loops({})", stage);
  const auto reductions = std::span(all).last(definition.reduction_axes.size());
  const auto axes =
      std::span(all).last(reductions.size() + definition.axes.size()).first(definition.axes.size());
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
    steps.take("cooperative_fetch({}, {})", cache->front(), staging.width.text);
    const bool is_skewed =
        staging.skews && steps.attempt("storage_align({}, -2, 2, 1)", cache->front());
    const Site fetch = steps.site(cache->front());
    const int64_t size =
        element_count(extents_of(axes_of(std::span(fetch.loops).last(load.operands().size()))));
    bytes += ((is_skewed ? size + (size / 2) : size) * size_of(load.type())) + alignment_slack;
    scheduled.insert(cache->front());
    if (is_padding(load.tensor())) steps.attempt("compute_inline({})", source);
  }
  return bytes <= program().target.limits.shared_bytes;
}

bool GpuScheduler::is_padding(TensorName tensor) const {
  const std::vector<Site> writers = writers_of(program(), tensor);
  if (writers.empty() || !is_unscheduled(writers[0])) return false;
  const Definition& definition = writers[0].stage->definition;
  return !definition.reducer && is_cheap(definition.value) &&
         readers_of(program(), tensor).size() == 1;
}

}  // namespace tilesmith
