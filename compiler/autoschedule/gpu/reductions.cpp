// A GPU's reductions are tiled, spread across threads, or left to one thread a result.

#include <algorithm>

#include "autoschedule/gpu/scheduler.h"
#include "autoschedule/register_tile.h"

namespace tilesmith {
namespace {

/// With fewer results than this, only a reduction's terms can keep a GPU busy.
constexpr int64_t few_results_for_a_gpu = 1024;

enum class Way : uint8_t { OneThread, AcrossThreads, Tiles };

}  // namespace

void GpuScheduler::schedule_terms(const std::string& stage, const std::string& key) {
  using enum Way;
  const Stage reduction = *steps.site(stage).stage;
  const Definition& definition = reduction.definition;
  const int64_t results = element_count(extents_of(definition.axes));
  const auto terms = static_cast<int64_t>(
      std::min(work_of(definition) / static_cast<double>(results), 2.0 * max_elements));
  const bool is_long = terms >= warp_size && terms <= max_elements &&
                       (results < few_results_for_a_gpu ||
                        runs_along(program(), reduction, definition.reduction_axes.back()));
  const std::vector<Tiling> usual_tilings = tilings_for(definition);
  const Way usual = !usual_tilings.empty() ? Tiles : is_long ? AcrossThreads : OneThread;
  std::vector<Option> ways;
  for (const Way way : {OneThread, AcrossThreads, Tiles}) {
    const bool suits =
        way == Tiles ? usual == Tiles : way == OneThread || (terms >= 4 && terms <= max_elements);
    if (suits) ways.push_back({static_cast<int64_t>(way), way == usual ? 12U : 1U});
  }
  const auto way =
      static_cast<Way>(sampler_.pick(key + "_way", ways, static_cast<int64_t>(usual)).value);
  if (way == AcrossThreads) {
    const int64_t most = std::min({most_threads_, 4 * usual_threads_, (2 * terms) - 1});
    // A warp for each result, or a whole block where results are few and long.
    const bool takes_block = results < few_results_for_a_gpu && terms >= 8 * usual_threads_;
    const Number row =
        sampler_.pick(key + "_row", doublings(2, most),
                      takes_block ? usual_threads_ : std::min(warp_size, usual_threads_));
    across_threads(stage, row,
                   choose_threads(key, std::min(results, most_threads_) * row.value).value);
  } else if (way == OneThread || !schedule_tiles(stage, usual_tilings, key)) {
    one_result_a_thread(stage, choose_threads(key, results));
  }
  const Number unroll = sampler_.pick(key + "_unroll", {{0}, {16}, {64}, {256}}, 0);
  if (unroll.value > 0) {
    steps.take(step::annotate(steps.take(step::loops(stage)).front(), auto_unroll_key, unroll));
  }
  scheduled.insert(stage);
}

void GpuScheduler::one_result_a_thread(const std::string& stage, const Number& threads) {
  if (steps.site(stage).stage->definition.axes.empty()) return;
  const std::string epilogue = epilogue_of(stage);
  const LoopNames parts =
      steps.take(step::split(fused(steps.take(step::loops(epilogue))), {rest, threads}));
  steps.take(step::run_as(parts[0], LoopKind::BlockX));
  steps.take(step::run_as(parts[1], LoopKind::ThreadX));
  accumulate_at(stage, parts[1]);
  scheduled.insert(epilogue);
}

void GpuScheduler::accumulate_at(const std::string& stage, const std::string& thread) {
  steps.take(step::compute_at(stage, thread));
  steps.take(step::set_scope(stage, Scope::Local));
}

void GpuScheduler::across_threads(const std::string& stage, const Number& row, int64_t threads) {
  const Shape shape = extents_of(steps.site(stage).stage->definition.axes);
  const size_t rank = shape.size();
  const LoopNames loops = steps.take(step::loops(stage));
  if (rank > 0) {
    const LoopNames rows = steps.take(
        step::split(fused(std::span(loops).first(rank)),
                    {rest, std::clamp<int64_t>(threads / row.value, 1, element_count(shape))}));
    steps.take(step::run_as(rows[0], LoopKind::BlockX));
    steps.take(step::run_as(rows[1], LoopKind::ThreadY));
  }
  const std::string summed = add_in_blocks(stage, {}, row.value);
  const LoopNames all = steps.take(step::loops(summed));
  const auto terms =
      std::span(all).last(steps.site(summed).stage->definition.reduction_axes.size());
  steps.take(
      step::run_as(steps.take(step::split(fused(terms), {rest, row})).back(), LoopKind::ThreadX));
}

}  // namespace tilesmith
