// A CPU's rules for reductions along contiguous memory, in which each lane has a partial result.
//
//   parallel results
//     for terms
//       lanes
//     unrolled groups of lanes, four lanes
//     unrolled four lanes

#include <algorithm>

#include "autoschedule/cpu/scheduler.h"

namespace tilesmith {
namespace {

/// With fewer results than this, only the terms can keep the threads busy.
constexpr int64_t few_results = 16;
/// Many partial results are first folded into this many, so that few steps wait for one another.
constexpr int64_t last_lanes = 4;

}  // namespace

/// The last terms, as far as they can be fused into one run and it is worth doing so.
std::span<const Axis> CpuScheduler::terms_in_a_run(const Stage& reduction) const {
  const std::span<const Axis> terms = reduction.definition.reduction_axes;
  const int64_t lanes = cpu_.lanes(reduction.definition.value.type());
  const bool is_even = terms.back().extent % (2 * lanes) == 0;
  return terms.last(is_even ? 1 : axes_in_a_run(program(), reduction, terms));
}

bool CpuScheduler::can_factor_into_lanes(const Stage& reduction, int64_t least_vectors) const {
  const Definition& definition = reduction.definition;
  const int64_t lanes = cpu_.lanes(definition.value.type());
  const std::span<const Axis> run = terms_in_a_run(reduction);
  return !finds_index(*definition.reducer) && element_count(extents_of(run)) >= lanes &&
         element_count(extents_of(definition.reduction_axes)) >= least_vectors * lanes &&
         (run.size() > 1 || runs_along(program(), reduction, run[0]));
}

/// With a few vectors of results, only the terms can keep the threads busy.
void CpuScheduler::share_terms(const std::string& stage, const std::string& key) {
  const Definition definition = steps.site(stage).stage->definition;
  const int64_t results = element_count(extents_of(definition.axes));
  if (!definition.reducer || finds_index(*definition.reducer) || results < few_results ||
      results > 4 * cpu_.lanes(definition.value.type()) ||
      work_of(definition) < 8 * work_worth_threads || definition.reduction_axes[0].extent < 64 ||
      can_factor_into_lanes(*steps.site(stage).stage, 2) || !sampler_.toss(key + "_shares", true))
    return;
  const std::string terms = own_loops(stage)[definition.axes.size()];
  steps.tentatively([&] {
    return steps.attempt(step::rfactor(steps.take(step::split(terms, {16, rest}))[0], 0))
        .has_value();
  });
}

bool CpuScheduler::chooses_tiles(const std::string& reduction, const Shape& box,
                                 const std::string& key) {
  const Stage stage = *steps.site(reduction).stage;
  if (element_count(box) <= 1) return false;
  if (!can_factor_into_lanes(stage, 2)) return true;
  const auto lanes = static_cast<double>(cpu_.lanes(stage.definition.value.type()));
  const bool usual =
      !can_factor_into_lanes(stage, 4) || best_tile(program(), stage, box, cpu_)->cost <= 4 / lanes;
  return sampler_.pick(key + "_tiles", {{0, usual ? 1U : 3U}, {1, usual ? 9U : 1U}}, usual ? 1 : 0)
             .value == 1;
}

void CpuScheduler::schedule_in_lanes(std::string reduction, const std::string& key) {
  const Site site = steps.site(reduction);
  const Definition definition = site.stage->definition;
  if (site.attachment_depth() == 0 && element_count(extents_of(definition.axes)) < few_results &&
      work_of(definition) >= 4 * work_worth_threads) {
    const Number shares =
        sampler_.pick(key + "_shares",
                      doublings(1, std::min<int64_t>(definition.reduction_axes[0].extent, 64)), 16);
    if (shares.value > 1 && !finds_index(*definition.reducer)) {
      const std::string terms = own_loops(reduction)[definition.axes.size()];
      reduction =
          steps.take(step::rfactor(steps.take(step::split(terms, {shares, rest}))[0], -1))[0];
    }
  }

  const Stage stage = *steps.site(reduction).stage;
  LoopNames outer = steps.site(reduction).attachment_depth() == 0
                        ? steps.take(step::loops(reduction))
                        : own_loops(reduction);
  outer.resize(stage.definition.axes.size());
  if (can_factor_into_lanes(stage, 2)) {
    const int64_t lanes = cpu_.lanes(definition.value.type());
    const std::span<const Axis> run = terms_in_a_run(stage);
    if (run.size() > 1) {
      const LoopNames loops = steps.take(step::loops(reduction));
      steps.attempt(step::fuse(std::span(loops).last(run.size())));
    }
    const int64_t most = std::clamp(element_count(extents_of(run)) / 2, lanes, 8 * lanes);
    const Number width = sampler_.pick(key + "_partials", doublings(lanes, most),
                                       (most == 8 * lanes ? 4 : 2) * lanes);
    if (const auto partial = factor(reduction, width)) {
      const auto folded =
          width.value >= 4 * last_lanes ? factor(reduction, last_lanes) : std::nullopt;
      outer = own_loops(reduction);
      steps.take(step::run_as(outer.back(), LoopKind::Unrolled));
      outer.pop_back();
      if (folded)
        steps.take(step::run_as(schedule_partials(*folded, outer, Terms::Few), LoopKind::Unrolled));
      schedule_partials(*partial, outer, Terms::Many);
    }
  }
  spread_over_threads(outer, work_of(definition));
}

std::optional<std::string> CpuScheduler::factor(const std::string& stage, const Number& width) {
  const std::string loop = steps.take(step::loops(stage)).back();
  const auto partial =
      steps.attempt(step::rfactor(steps.take(step::split(loop, {rest, width})).back(), -1));
  if (!partial) return std::nullopt;
  scheduled.insert(partial->front());
  return partial->front();
}

std::string CpuScheduler::schedule_partials(const std::string& partial, const LoopNames& outer,
                                            Terms terms) {
  if (!outer.empty()) steps.take(step::compute_at(partial, outer.back()));
  const auto in_lanes = [&](const std::string& /*block*/, const LoopNames& results) {
    steps.attempt(step::run_as(results.back(), LoopKind::Vector));
  };
  const std::string summed = terms == Terms::Many ? add_in_blocks(partial, in_lanes) : partial;
  LoopNames inner = own_loops(summed);
  if (!outer.empty() || summed != partial) {
    const auto rank = std::ssize(steps.site(summed).stage->definition.axes);
    inner.erase(inner.begin(), inner.begin() + rank - 1);
    std::ranges::rotate(inner, inner.begin() + 1);
    steps.take(step::reorder(inner));
  }
  steps.attempt(step::run_as(inner.back(), LoopKind::Vector));
  return inner[inner.size() - 2];
}

}  // namespace tilesmith
