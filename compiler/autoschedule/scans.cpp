// The rules for scans. The turns of a tuple's members are unrolled. On a CPU:
//
//   parallel rows, and strips of columns that do not read one another
//     for steps
//       for terms
//         the last axis of a step, in lanes
//       a reader that takes each element once, so that only the latest steps are kept

#include <algorithm>

#include "autoschedule/periods.h"
#include "autoschedule/register_tile.h"
#include "autoschedule/scheduler.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// Two steps of a strip stay in the nearest cache.
constexpr int64_t widest_strip = 2048;
/// Narrower ones are still worth cutting for the threads' sake, down to this.
constexpr int64_t narrowest_strip = 128;
constexpr int64_t enough_strips = 4;
/// A last axis below this is fused with those before it.
constexpr int64_t fused_below = 32;

}  // namespace

void Scheduler::schedule_scan(const std::string& stage, const Definition& definition) {
  scheduled.insert(stage);
  const LoopNames loops = own_loops(stage);
  const size_t axis = step_axis(definition);
  LoopNames rows(loops.begin(), loops.begin() + static_cast<ptrdiff_t>(axis));
  LoopNames inner(loops.begin() + static_cast<ptrdiff_t>(axis), loops.end());
  const int64_t turns = period_of_steps(definition);
  if (turns > 1) {
    const LoopNames parts = steps.take(step::split(inner[0], {rest, turns}));
    steps.take(step::run_as(parts[1], LoopKind::Unrolled));
  }
  // A GPU's lowering gives each independent row a thread.
  if (program().target.is_gpu()) return;
  const std::span<const Axis> later = std::span(definition.axes).subspan(axis + 1);
  if (definition.reducer || turns > 1) {
    if (!later.empty()) {
      const auto last = inner.begin() + std::ssize(later);
      std::rotate(last, last + 1, inner.end());
      if (definition.reducer) steps.attempt(step::reorder({last, inner.end()}));
      run_in_lanes(inner, 1);
    }
    return run_in_parallel(rows, work_of(definition));
  }

  const size_t fused = !later.empty() && later.back().extent < fused_below
                           ? axes_in_a_run(program(), *steps.site(stage).stage, later)
                           : 1;
  const int64_t row_count = element_count(extents_of(std::span(definition.axes).first(axis)));
  cut_into_strips(rows, inner, later, ceil_div(enough_strips, row_count));
  // A vector that is read right after its elements were stored one by one has to wait for them.
  size_t outside = axis;
  while (later.empty() && outside > 0 &&
         element_count(extents_of(std::span(definition.axes).subspan(outside))) < narrowest_strip)
    --outside;
  const std::string place = !later.empty() ? inner[0] : outside > 0 ? rows[outside - 1] : "";
  const std::optional<std::string> follower = place.empty() ? std::nullopt : follower_of(stage);
  if (follower && steps.attempt(step::reverse_compute_at(*follower, place))) {
    scheduled.insert(*follower);
    const Stage reader = *steps.site(*follower).stage;
    const size_t run =
        axes_in_a_run(program(), reader, std::span(reader.definition.axes).subspan(outside));
    run_in_lanes(own_loops(*follower), later.empty() ? run : fused);
    if (later.empty()) rows.resize(outside);
  }
  if (!later.empty()) run_in_lanes(inner, fused);
  run_in_parallel(rows, work_of(definition));
}

/// The only reader of a scan, if it has the same shape, reads one element and nothing else, and
/// leaves the last axis in its place.
std::optional<std::string> Scheduler::follower_of(const std::string& scan) const {
  const Stage& stage = *steps.site(scan).stage;
  std::vector<Site> readers = program().readers_of(stage.tensor);
  std::erase_if(readers, [&](const Site& site) { return site.stage->tensor == stage.tensor; });
  if (readers.size() != 1 || !is_unscheduled(readers[0])) return std::nullopt;
  const Definition& reader = readers[0].stage->definition;
  const std::vector<Expr> loads = loads_in(reader.value);
  if (reader.reducer || reader.step || loads.size() != 1 ||
      extents_of(reader.axes) != extents_of(stage.definition.axes) ||
      !contains(loads[0].operands().back(), reader.axes.back().var))
    return std::nullopt;
  return steps.name_of(readers[0].stage->tensor);
}

/// `inner` are the loops from the step on, and `later` the axes after it. The strips, of which
/// `wanted` keep the threads busy, join the `rows`.
void Scheduler::cut_into_strips(LoopNames& rows, LoopNames& inner, std::span<const Axis> later,
                                int64_t wanted) {
  if (later.empty() || std::ranges::any_of(later, [](const Axis& axis) { return bool(axis.open); }))
    return;
  const int64_t columns = element_count(extents_of(later));
  const int64_t count =
      std::max(ceil_div(columns, widest_strip), std::min(wanted, columns / narrowest_strip));
  if (count < 2) return;
  const int64_t unit = later.size() == 1 ? fused_below : 1;
  const int64_t size = ceil_div(later[0].extent, count * unit) * unit;
  steps.tentatively([&] {
    const LoopNames parts = steps.take(step::split(inner[1], {rest, size}));
    if (!steps.attempt(step::reorder({parts[0], inner[0]}))) return false;
    rows.push_back(parts[0]);
    inner[1] = parts[1];
    return true;
  });
}

}  // namespace tilesmith
