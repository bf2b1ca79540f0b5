// The rules that derive a GPU's space. A reduction is tiled through shared memory, spread across
// threads, or left to one thread a result. Every choice keeps within the target's limits.

#include <fmt/ranges.h>

#include <algorithm>

#include "autoschedule/gpu/scheduler.h"
#include "autoschedule/periods.h"
#include "autoschedule/register_tile.h"
#include "autoschedule/sampler.h"
#include "ir/traverse.h"
#include "support/rounding.h"
#include "tune/space/space.h"

namespace tilesmith::tune {
namespace {

/// With its operands, a thread's tile then fits the registers that a block of 512 leaves it.
constexpr int64_t most_results = 64;
constexpr int64_t most_tile_threads = 512;

class GpuSpace : GpuScheduler {
 public:
  GpuSpace(const Workload& workload, const ScheduleOptions& options, Decider decider)
      : GpuScheduler(workload, options),
        sampler_(steps, std::move(decider)),
        most_threads_(std::min(options.target.limits.threads, options.target.limits.extents[3])) {}

  Schedule draw() && {
    inline_cheap_stages();
    int count = 0;
    for (const std::string& stage : unscheduled()) {
      if (steps.site(stage).stage->definition.reducer)
        schedule_terms(stage, fmt::format("r{}", count++));
    }
    count = 0;
    const std::vector<std::string> others = unscheduled();
    for (auto stage = others.rbegin(); stage != others.rend(); ++stage)
      schedule_elements(*stage, fmt::format("e{}", count++));
    return finish();
  }

 private:
  enum class Way : uint8_t { OneThread, AcrossThreads, Tiles };

  Number choose_threads(const std::string& key, int64_t items) {
    const int64_t most = std::min(most_threads_, (2 * items) - 1);
    return sampler_.pick(key + "_threads", doublings(warp_size, most), usual_threads);
  }

  void schedule_terms(const std::string& stage, const std::string& key) {
    using enum Way;
    const Stage reduction = *steps.site(stage).stage;
    const Definition& definition = reduction.definition;
    const int64_t results = element_count(extents_of(definition.axes));
    const int64_t terms = element_count(extents_of(definition.reduction_axes));
    const std::vector<Tiling> usual_tilings = tilings_for(definition);
    const Way usual = !usual_tilings.empty() ? Tiles
                      : is_long(reduction)   ? AcrossThreads
                                             : OneThread;
    std::vector<Option> ways;
    for (const Way way : {OneThread, AcrossThreads, Tiles}) {
      const bool suits = way == Tiles ? usual == Tiles : way == OneThread || terms >= 4;
      if (suits) ways.push_back({static_cast<int64_t>(way), way == usual ? 12U : 1U});
    }
    const auto way =
        static_cast<Way>(sampler_.pick(key + "_way", ways, static_cast<int64_t>(usual)).value);
    if (way == AcrossThreads) {
      const int64_t most = std::min({most_threads_, 4 * usual_threads, (2 * terms) - 1});
      const Number row = sampler_.pick(key + "_row", doublings(2, most), usual_row(definition));
      across_threads(stage, row,
                     choose_threads(key, std::min(results, most_threads_) * row.value).value);
    } else if (way == OneThread || !schedule_tiles(stage, usual_tilings, key)) {
      one_result_a_thread(stage, choose_threads(key, results));
    }
    const Number unroll = sampler_.pick(key + "_unroll", {{0}, {16}, {64}, {256}}, 0);
    if (unroll.value > 0) {
      steps.take("annotate({}, {}, {})", steps.take("loops({})", stage).front(), auto_unroll_key,
                 unroll.text);
    }
    scheduled.insert(stage);
  }

  bool schedule_tiles(const std::string& stage, std::vector<Tiling> tilings,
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
    const Staging usual;
    const std::vector<Option> terms = {{4}, {9}, {18}, {36}, {72}};
    return try_tiles(stage, tilings,
                     {.terms = sampler_.pick(key + "_terms", terms, usual.terms).value,
                      .width = sampler_.pick(key + "_fetch", doublings(1, 4), usual.width.value),
                      .skews = sampler_.toss(key + "_skews", usual.skews)});
  }

  /// Into its reader, or into each of that one's threads. Returns whether it went.
  bool attach(const std::string& stage, const std::string& key) {
    const Stage producer = *steps.site(stage).stage;
    const std::vector<Site> readers = readers_of(program(), producer.tensor);
    if (program().buffer(producer.tensor).role != Role::Let || readers.size() != 1) return false;
    const auto thread = threads_of_.find(readers[0].stage->id);
    if (thread == threads_of_.end() || !has_cases(program(), producer)) {
      return is_cheap(producer.definition.value) && sampler_.toss(key + "_inline", false) &&
             steps.attempt("compute_inline({})", stage);
    }
    const Steps apart = steps;
    if (!sampler_.toss(key + "_attaches", true)) return false;
    const LoopNames own =
        steps.attempt("compute_at({}, {})", stage, thread->second) ? own_loops(stage) : LoopNames();
    const Site site = steps.site(stage);
    if (own.empty() ||
        element_count(extents_of(axes_of(std::span(site.loops).last(own.size())))) > most_results) {
      steps = apart;
      return false;
    }
    steps.take("set_scope({}, local)", stage);
    for (const std::string& loop : own) steps.take("unroll({})", loop);
    return true;
  }

  void schedule_elements(const std::string& stage, const std::string& key) {
    if (attach(stage, key)) return;
    const Stage whole = *steps.site(stage).stage;
    if (whole.definition.axes.empty()) return;
    const std::vector<int64_t> periods = periods_of(program(), whole);
    LoopNames spread = own_loops(stage);
    LoopNames cases;
    for (size_t axis = 0; axis < periods.size(); ++axis) {
      if (periods[axis] == 1) continue;
      const LoopNames parts = steps.take("split({}, [_, {}])", spread[axis], periods[axis]);
      spread[axis] = parts[0];
      cases.push_back(parts[1]);
    }
    if (!cases.empty())
      steps.take("reorder({}, {})", fmt::join(spread, ", "), fmt::join(cases, ", "));
    for (const std::string& loop : cases) steps.take("unroll({})", loop);

    const std::string all = fused(spread);
    const int64_t items = axis_of(*steps.path(all).back()).extent;
    const Number threads = choose_threads(key, items);
    const int64_t most = cases.empty() ? std::clamp<int64_t>(items / threads.value, 1, 8) : 1;
    // A thread's elements lie apart, or together as a vector.
    const Number strided = sampler_.pick(key + "_strided", doublings(1, most), 1);
    const Number vector =
        sampler_.pick(key + "_vector", doublings(1, std::min<int64_t>(most / strided.value, 4)), 1);
    const LoopNames parts =
        steps.take("split({}, [_, {}, {}, {}])", all, strided.text, threads.text, vector.text);
    steps.take("reorder({}, {})", parts[2], parts[1]);
    steps.take("bind({}, blockIdx.x)", parts[0]);
    steps.take("bind({}, threadIdx.x)", parts[2]);
    if (strided.value > 1) steps.take("unroll({})", parts[1]);
    if (vector.value > 1) steps.attempt("vectorize({})", parts[3]);
    if (!cases.empty()) threads_of_.emplace(whole.id, parts[2]);
  }

  Sampler sampler_;
  int64_t most_threads_;
  std::map<StageId, std::string> threads_of_;  ///< The stages that have cases.
};

}  // namespace

Schedule draw_for_gpu(const Workload& workload, const ScheduleOptions& options, Decider decider) {
  return GpuSpace(workload, options, std::move(decider)).draw();
}

}  // namespace tilesmith::tune
