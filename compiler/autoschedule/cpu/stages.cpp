// The order in which a CPU's stages are scheduled, their places, and their threads.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/footprint.h"
#include "autoschedule/cpu/scheduler.h"
#include "autoschedule/periods.h"
#include "ir/traverse.h"
#include "schedule/sampling.h"

namespace tilesmith {
namespace {

/// So many iterations keep the threads evenly busy.
constexpr int64_t enough_to_share = 16;

bool is_open(const Loop* loop) {
  return std::ranges::any_of(sites_of(loop->body), [&](const Site& site) {
    return contains(length_guard(*site.stage), loop->var);
  });
}

}  // namespace

Schedule CpuScheduler::schedule() && {
  inline_cheap_stages();
  for (int place = 0; const std::string& stage : unscheduled())
    share_terms(stage, fmt::format("s{}", place++));
  const std::vector<std::string> stages = unscheduled();

  int reductions = 0;
  int others = 0;
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (!scheduled.insert(*stage).second) continue;
    const bool reduces = steps.site(*stage).stage->definition.reducer.has_value();
    if (reduces) {
      const std::string key = fmt::format("r{}", reductions++);
      place(*stage, key);
      if (chooses_tiles(*stage, own_extents(*stage), key)) {
        const std::string epilogue = epilogue_of(*stage);
        scheduled.erase(*stage);
        cut_into_bands(epilogue, key);
        scheduled.insert(*stage);
        schedule_in_tiles(*stage, epilogue, key);
      } else {
        schedule_in_lanes(*stage, key);
      }
      continue;
    }
    const std::string key = fmt::format("e{}", others++);
    const bool is_let = program().buffer(steps.site(*stage).stage->tensor).role == Role::Let;
    if (is_let && is_cheap(steps.site(*stage).stage->definition.value) &&
        sampler_.pick(key + "_inline", {{0, 9}, {1, 1}}, 0).value == 1 &&
        steps.attempt(step::compute_inline(*stage))) {
      continue;
    }
    scheduled.erase(*stage);
    place(*stage, key);
    cut_into_bands(*stage, key);
    const std::optional<std::string> reduction = reduction_before(*stage);
    scheduled.insert(*stage);
    const std::string its_key = fmt::format("r{}", reduction ? reductions++ : 0);
    if (reduction) scheduled.insert(*reduction);
    if (reduction && chooses_tiles(*reduction, own_extents(*stage), its_key)) {
      schedule_in_tiles(*reduction, *stage, its_key);
      continue;
    }
    if (!schedule_as_one_run(*stage, key)) schedule_elements(*stage, key);
    if (!reduction) continue;
    if (steps.site(*stage).attachment_depth() > 0) place(*reduction, its_key);
    schedule_in_lanes(*reduction, its_key);
  }

  // These run only when compiling, but then for every candidate of the tuner.
  for (const TensorName tensor : precomputed) {
    const std::string stage = steps.name_of(tensor);
    if (work_of(steps.site(stage).stage->definition) >= work_worth_threads) schedule_rows(stage);
  }
  return finish();
}

Shape CpuScheduler::own_extents(const std::string& stage) const {
  const Site site = steps.site(stage);
  const Definition& definition = site.stage->definition;
  const auto own =
      std::span(site.loops).last(definition.axes.size() + definition.reduction_axes.size());
  return extents_of(axes_of(own.first(definition.axes.size())));
}

/// The last reduction that has the stage for its epilogue.
std::optional<std::string> CpuScheduler::reduction_before(const std::string& stage) const {
  std::map<size_t, std::string> found;  // By their places in the program.
  for (const TensorName tensor : inputs_of(*steps.site(stage).stage)) {
    for (const Site& site : program().writers_of(tensor)) {
      if (!site.stage->definition.reducer || !is_unscheduled(site)) continue;
      if (std::string name = steps.name_of(tensor); elementwise_reader(name) == stage)
        found[program().section_of(site.stage->id.value)] = std::move(name);
    }
  }
  return found.empty() ? std::nullopt : std::optional(found.rbegin()->second);
}

void CpuScheduler::place(const std::string& stage, const std::string& key) {
  const Stage& producer = *steps.site(stage).stage;
  if (program().buffer(producer.tensor).role == Role::Output) return;
  const std::vector<Site> readers = program().readers_of(producer.tensor);
  const LoopPath around = places_for(readers);
  const auto is_too_deep = [&](const Loop* loop) {
    return (loop->kind != LoopKind::Serial && loop->kind != LoopKind::Parallel) ||
           readers[0].reduces_over(*loop);
  };
  const int64_t count = std::ranges::find_if(around, is_too_deep) - around.begin();
  const bool feeds_cases =
      count > 0 && has_cases(program(), producer) && has_cases(program(), *readers[0].stage);
  const int64_t usual = feeds_cases ? count - 1 : depth_of_rows(stage, count);
  if (const auto loop = sampler_.place(key + "_at", stage, count, usual))
    steps.attempt(step::compute_at(stage, *loop));
}

/// A tile of products, a square of a transpose and a set of cases each span several rows.
bool CpuScheduler::can_go_by_rows(const std::string& stage) const {
  const Stage& whole = *steps.site(stage).stage;
  if (whole.definition.reducer)
    return can_factor_into_lanes(whole, 2) && !reuses_both_operands(whole.definition);
  const std::optional<std::string> reduction = reduction_before(stage);
  if (reduction && !can_go_by_rows(*reduction)) return false;
  return !has_cases(program(), whole) && !is_transpose(whole.definition);
}

/// The deepest of `count` places at which the stage has a whole row to itself and repeats nothing,
/// so that its readers find that row in the nearest cache. Failing that its band, or -1.
int64_t CpuScheduler::depth_of_rows(const std::string& stage, int64_t count) {
  const Stage whole = *steps.site(stage).stage;
  const Definition& definition = whole.definition;
  const int64_t outermost = banded_.contains(stage) && count > 0 ? 0 : -1;
  if (count == 0 || in_short_rows_.contains(stage) || !can_go_by_rows(stage)) return outermost;

  struct Trial {
    double work = INFINITY;
    int64_t row = 0;
    bool leaves_threads_work = false;
  };
  const auto try_at = [&](int64_t depth) {
    Trial trial;
    steps.tentatively([&] {
      if (!steps.attempt(step::compute_at(stage, name_of_place(steps, stage, depth)))) return false;
      const Site site = steps.site(stage);
      trial = {.work = 1, .row = axis_of(*site.loops.back()).extent};
      for (const Loop* loop : site.loops) trial.work *= static_cast<double>(axis_of(*loop).extent);
      const auto outside = std::span(site.loops).first(site.attachment_depth());
      trial.leaves_threads_work = trial.work < work_worth_threads ||
                                  site.loops[0]->kind == LoopKind::Parallel ||
                                  element_count(extents_of(axes_of(outside))) >= enough_to_share;
      return false;
    });
    return trial;
  };
  const bool has_rows = !definition.reducer && !definition.axes.empty();
  const Trial least = outermost == 0 ? try_at(0)
                                     : Trial{.work = work_of(definition),
                                             .row = has_rows ? definition.axes.back().extent : 1};
  for (int64_t depth = count - 1; depth > outermost; --depth) {
    const Trial trial = try_at(depth);
    if ((!has_rows || trial.row == least.row) && trial.leaves_threads_work &&
        trial.work <= least.work)
      return depth;
  }
  return outermost;
}

/// How many of the loops are fused and spread over threads. The rest stay as places for producers.
void CpuScheduler::choose_parallel(const LoopNames& loops, double work, const std::string& key) {
  if (loops.empty() || steps.path(loops[0]).size() > 1) return;
  std::vector<Option> depths = {{0}};
  int64_t usual = 0;
  int64_t iterations = 1;
  for (int64_t depth = 1; depth <= std::ssize(loops); ++depth) {
    const int64_t extent = axis_of(*steps.path(loops[depth - 1]).back()).extent;
    if (extent == 1) continue;
    depths.push_back({depth, work < work_worth_threads ? 1U : 8U});
    if (iterations < enough_to_share && work >= work_worth_threads) usual = depth;
    // An open batch is often 1, whatever its capacity.
    if (depth > 1 || loops.size() < 3 || !is_open(steps.path(loops[0]).back()))
      iterations *= extent;
  }
  const int64_t depth = sampler_.pick(key + "_parallel", depths, usual).value;
  spread_over_threads({loops.begin(), loops.begin() + depth}, work_worth_threads);
}

void CpuScheduler::spread_over_threads(const LoopNames& loops, double work) {
  if (loops.empty() || work < work_worth_threads || steps.path(loops[0]).size() > 1) return;
  // A stage that was placed among the loops ends the part that can be fused.
  for (auto part = std::span(loops); !part.empty(); part = part.first(part.size() - 1)) {
    const auto fused = part.size() == 1 ? LoopNames{part[0]} : steps.attempt(step::fuse(part));
    if (!fused) continue;
    steps.attempt(step::run_as(fused->front(), LoopKind::Parallel));
    return;
  }
}

}  // namespace tilesmith
