// The order in which a GPU's stages are scheduled, and the rules for those that reduce nothing.

#include <fmt/core.h>

#include <algorithm>

#include "autoschedule/gpu/scheduler.h"
#include "autoschedule/periods.h"

namespace tilesmith {

GpuScheduler::GpuScheduler(const Workload& workload, const ScheduleOptions& options,
                           std::optional<Decider> decider)
    : Scheduler(workload, options),
      sampler_(steps, std::move(decider)),
      most_threads_(std::min(options.target.limits.threads, options.target.limits.extents[3])),
      usual_threads_(std::min<int64_t>(256, most_threads_)) {}

Schedule GpuScheduler::schedule() && {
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

std::string GpuScheduler::fused(std::span<const std::string> loops) {
  return loops.size() == 1 ? loops[0] : steps.take(step::fuse(loops)).front();
}

Number GpuScheduler::choose_threads(const std::string& key, int64_t items) {
  const int64_t most = std::min(most_threads_, (2 * items) - 1);
  return sampler_.pick(key + "_threads", doublings(warp_size, most), usual_threads_);
}

bool GpuScheduler::attach(const std::string& stage, const std::string& key) {
  const Stage producer = *steps.site(stage).stage;
  const std::vector<Site> readers = program().readers_of(producer.tensor);
  if (program().buffer(producer.tensor).role != Role::Let || readers.size() != 1) return false;
  const auto thread = threads_of_.find(readers[0].stage->id);
  if (thread == threads_of_.end() || !has_cases(program(), producer)) {
    return is_cheap(producer.definition.value) && sampler_.toss(key + "_inline", false) &&
           steps.attempt(step::compute_inline(stage));
  }
  if (!sampler_.toss(key + "_attaches", true)) return false;
  LoopNames own;
  const bool fits = steps.tentatively([&] {
    if (steps.attempt(step::compute_at(stage, thread->second))) own = own_loops(stage);
    const Site site = steps.site(stage);
    return !own.empty() &&
           element_count(extents_of(axes_of(std::span(site.loops).last(own.size())))) <=
               most_results;
  });
  if (!fits) return false;
  steps.take(step::set_scope(stage, Scope::Local));
  for (const std::string& loop : own) steps.take(step::run_as(loop, LoopKind::Unrolled));
  return true;
}

void GpuScheduler::schedule_elements(const std::string& stage, const std::string& key) {
  if (attach(stage, key)) return;
  const Stage whole = *steps.site(stage).stage;
  if (whole.definition.axes.empty()) return;
  const std::vector<int64_t> periods = periods_of(program(), whole);
  LoopNames spread = own_loops(stage);
  LoopNames cases;
  for (size_t axis = 0; axis < periods.size(); ++axis) {
    if (periods[axis] == 1) continue;
    const LoopNames parts = steps.take(step::split(spread[axis], {rest, periods[axis]}));
    spread[axis] = parts[0];
    cases.push_back(parts[1]);
  }
  if (!cases.empty()) steps.take(step::reorder(joined({spread, cases})));
  for (const std::string& loop : cases) steps.take(step::run_as(loop, LoopKind::Unrolled));

  const std::string all = fused(spread);
  const int64_t items = axis_of(*steps.path(all).back()).extent;
  const Number threads = choose_threads(key, items);
  const int64_t most = cases.empty() ? std::clamp<int64_t>(items / threads.value, 1, 8) : 1;
  // A thread's elements lie apart, or together as a vector.
  const Number strided = sampler_.pick(key + "_strided", doublings(1, most), 1);
  const Number vector =
      sampler_.pick(key + "_vector", doublings(1, std::min<int64_t>(most / strided.value, 4)), 1);
  const LoopNames parts = steps.take(strided.value * vector.value == 1
                                         ? step::split(all, {rest, threads})
                                         : step::split(all, {rest, strided, threads, vector}));
  const std::string& thread = parts[parts.size() / 2];
  if (parts.size() > 2) steps.take(step::reorder({thread, parts[1]}));
  steps.take(step::run_as(parts[0], LoopKind::BlockX));
  steps.take(step::run_as(thread, LoopKind::ThreadX));
  if (strided.value > 1) steps.take(step::run_as(parts[1], LoopKind::Unrolled));
  if (vector.value > 1) steps.attempt(step::run_as(parts[3], LoopKind::Vector));
  if (!cases.empty()) threads_of_.emplace(whole.id, thread);
}

}  // namespace tilesmith
