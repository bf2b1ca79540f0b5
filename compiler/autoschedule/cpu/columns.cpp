// A CPU's rule for reductions down columns, where the last axis would leave most lanes idle but
// goes on in memory through the axes before it, as in `maximum(r<80; X[r, y, x, c])` with c < 2.
//
//   parallel strips of columns
//     for terms
//       the columns of a strip, fused, in lanes
//     the epilogue, likewise

#include <algorithm>

#include "autoschedule/cpu/scheduler.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// The results of a strip stay in the nearest cache.
constexpr int64_t most_columns = 1024;
constexpr int64_t strips_to_share = 8;

}  // namespace

bool CpuScheduler::schedule_in_columns(const std::string& reduction, const std::string& epilogue,
                                       const std::string& key) {
  const Stage whole = *steps.site(reduction).stage;
  const std::vector<Axis>& axes = whole.definition.axes;
  const int64_t lanes = cpu_.lanes(Type::F32);
  if (axes.empty() || axes.back().extent % lanes == 0 || axes.back().extent >= 2 * lanes ||
      own_extents(epilogue) != extents_of(axes))
    return false;
  const Stage reader = *steps.site(epilogue).stage;
  size_t count = std::min(axes_in_a_run(program(), whole, axes),
                          axes_in_a_run(program(), reader, reader.definition.axes));
  const auto columns_in = [&](size_t last) {
    return element_count(extents_of(std::span(axes).last(last)));
  };
  if (count < 2 || columns_in(count) < std::max(lanes, 2 * axes.back().extent) ||
      reuses_both_operands(whole.definition) || !sampler_.toss(key + "_columns", true))
    return false;

  const int64_t width =
      std::clamp(element_count(extents_of(axes)) / strips_to_share, 8 * lanes, most_columns);
  while (columns_in(count - 1) >= width) --count;
  const size_t first = axes.size() - count;
  LoopNames outer = own_loops(epilogue);
  const int64_t size = std::min(ceil_div(width, columns_in(count - 1)), axes[first].extent);
  const LoopNames parts = steps.take(step::split(outer[first], {rest, size}));
  LoopNames strip(outer.end() - static_cast<ptrdiff_t>(count), outer.end());
  strip[0] = parts[1];
  outer.resize(first);
  outer.push_back(parts[0]);
  if (!steps.attempt(step::compute_at(reduction, outer.back()))) return true;

  const auto in_lanes = [&](const std::string& /*block*/, const LoopNames& results) {
    run_in_lanes(results, count);
  };
  const std::string summed = add_in_blocks(reduction, in_lanes);
  LoopNames loops = own_loops(summed);
  const auto terms = std::ssize(steps.site(summed).stage->definition.reduction_axes);
  std::rotate(loops.begin(), loops.end() - terms, loops.end());
  steps.take(step::reorder(loops));
  run_in_lanes(loops, count);
  run_in_lanes(strip, count);
  spread_over_threads(outer, work_of(whole.definition));
  return true;
}

}  // namespace tilesmith
