// A CPU's rule for products whose weights take arithmetic to widen, as those of 4 bits do. With few
// rows, a tile does that in registers as it goes. With many, each tile would repeat it, so one
// panel at a time is widened into the cache, and serves all the rows.
//
//   parallel panels
//     for terms
//       lanes                the weights
//     for tiles of rows
//       for terms            a plain product

#include <algorithm>

#include "autoschedule/cpu/scheduler.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t rows_worth_a_panel = 32;
/// Threads then share whole panels, of which there must be enough.
constexpr int64_t fewest_panels_a_core = 3;

}  // namespace

std::optional<std::string> CpuScheduler::dequantize_by_panels(const std::string& stage,
                                                              const Tile& tile,
                                                              const std::string& panels,
                                                              const std::string& key) {
  const Definition product = steps.site(stage).stage->definition;
  if (product.value.op() != Op::Mul || tile.usual.dot || !tile.usual.row_axis) return std::nullopt;
  const Axis& lanes = product.axes[tile.lane()];
  const Axis& rows = product.axes[*tile.usual.row_axis];
  const Expr weights = product.value[1];
  if (weights.op() != Op::Mul || !contains(weights, lanes.var) || contains(weights, rows.var) ||
      !std::ranges::all_of(loads_in(weights),
                           [&](Expr load) { return is_constant(load.tensor()); }))
    return std::nullopt;

  const int64_t width = tile.sizes[tile.lane()].value;
  const double bytes = static_cast<double>(element_count(extents_of(product.reduction_axes))) *
                       static_cast<double>(width * size_of(weights.type()));
  // Open rows may be one, as when text is generated.
  const bool pays = !rows.open && tile.box[*tile.usual.row_axis] >= rows_worth_a_panel &&
                    ceil_div(tile.box[tile.lane()], width) >= fewest_panels_a_core * cpu_.cores &&
                    2 * bytes <= static_cast<double>(cpu_.cache_bytes);
  if (!sampler_.toss(key + "_widens_panels", pays)) return std::nullopt;

  std::optional<Steps::Results> cache;
  if (!steps.tentatively([&] {
        cache = steps.attempt(step::cache_factor(stage, 1));
        return cache && steps.attempt(step::compute_at(cache->front(), panels));
      }))
    return std::nullopt;
  const std::string& panel = *scheduled.insert(cache->front()).first;
  const std::vector<Axis> axes = steps.site(panel).stage->definition.axes;
  const auto lane = std::ranges::find(axes, lanes.var, &Axis::var) - axes.begin();
  steps.take(step::transform_layout(panel, moved_last(*program().arena, axes.size(), lane)));
  LoopNames loops = own_loops(panel);
  std::rotate(loops.begin() + lane, loops.begin() + lane + 1, loops.end());
  if (loops.size() > 1) steps.take(step::reorder(loops));
  // The fields of one byte.
  if (lane + 1 < std::ssize(axes) && axes.back().extent <= 4)
    steps.take(step::run_as(loops.end()[-2], LoopKind::Unrolled));
  steps.attempt(step::run_as(loops.back(), LoopKind::Vector));
  return panel;
}

}  // namespace tilesmith
