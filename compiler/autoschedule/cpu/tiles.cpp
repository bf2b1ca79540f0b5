// A CPU's rules for reductions whose results are kept in tiles, on three levels.
//
//   parallel outer tiles
//     for blocks of terms           only where the middle tile is worth keeping in a cache
//       for middle tiles
//         for terms
//           unrolled rows, unrolled vectors, lanes
//     the epilogue

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/unit_stride.h"
#include "autoschedule/cpu/scheduler.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t longest_unrolled = 7;
constexpr int64_t longest_short_sum = 256;

enum class LanesGo : uint8_t { First, BeforeRows, Last };

/// The order of one level of tiles: batches, then the other axes, then the rows.
std::vector<size_t> axis_order(const Definition& definition, const RegisterTile& tile, LanesGo go) {
  const auto rank_of = [&](size_t axis) {
    if (axis == tile.lane_axis) return 1 + (2 * static_cast<int>(go));
    return axis == tile.row_axis ? 4 : is_batch(definition, axis) ? 0 : 2;
  };
  std::vector<size_t> order(definition.axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, rank_of);
  return order;
}

LoopNames in_order(const LoopNames& by_axis, std::span<const size_t> order) {
  LoopNames loops;
  for (const size_t axis : order) {
    if (!by_axis[axis].empty()) loops.push_back(by_axis[axis]);
  }
  return loops;
}

/// As channels that are stored last are. Taken outermost, they would keep a cache line of every row
/// and tap in use, and those fall into few sets.
bool first_terms_are_contiguous(const Definition& definition) {
  const Axis& first = definition.reduction_axes[0];
  return first.extent > longest_unrolled &&
         std::ranges::any_of(loads_in(definition.value), [&](Expr load) {
           return contains(load, definition.reduction_axes.back().var) &&
                  dimension_walked_by(load, first.var) == load.operands().size() - 1;
         });
}

}  // namespace

std::optional<CpuScheduler::Tile> CpuScheduler::choose_tile(const Stage& reduction,
                                                            const Shape& extents,
                                                            const std::string& key) {
  std::vector<RegisterTile> tiles;
  for (size_t axis = extents.size(); axis-- > 0;) {
    if (extents[axis] > 1)
      tiles.push_back(best_tile_along(program(), reduction, extents, axis, cpu_));
  }
  if (tiles.empty()) return std::nullopt;
  const RegisterTile best = std::ranges::min(tiles, {}, &RegisterTile::cost);
  std::vector<Option> lane_axes;
  for (const RegisterTile& tile : tiles) {
    const double share = best.cost / tile.cost;
    if (share < 0.25) continue;
    lane_axes.push_back(
        {static_cast<int64_t>(tile.lane_axis), static_cast<unsigned>(16 * share * share)});
  }
  const size_t lane =
      sampler_.pick(key + "_lanes", lane_axes, static_cast<int64_t>(best.lane_axis)).value;
  Tile tile = {*std::ranges::find(tiles, lane, &RegisterTile::lane_axis),
               std::vector<Number>(extents.size(), 1), extents};
  tile.usual.lanes = std::min(tile.usual.lanes, extents[lane]);

  const int64_t lanes = tile.usual.lanes;
  std::vector<Option> widths = tile_sizes(ceil_div(extents[lane], lanes), 8);
  for (Option& width : widths) width.value *= lanes;
  tile.sizes[lane] = sampler_.pick(key + "_width", widths, tile.usual.width());

  int64_t room = (cpu_.vector_registers - 2) / (tile.sizes[lane].value / lanes);
  for (size_t axis = extents.size(); axis-- > 0;) {
    const bool is_main = axis == tile.usual.row_axis;
    if (axis == lane || (!is_main && is_batch(reduction.definition, axis))) continue;
    std::vector<Option> sizes = tile_sizes(extents[axis], room);
    // Few accumulators would wait for one another.
    for (Option& size : sizes) size.weight *= is_main ? static_cast<unsigned>(size.value) : 1;
    tile.sizes[axis] =
        sampler_.pick(fmt::format("{}_rows{}", key, axis), sizes, is_main ? tile.usual.rows : 1);
    room /= tile.sizes[axis].value;
  }
  return tile;
}

CpuScheduler::Levels CpuScheduler::split_into_levels(const std::string& stage, const Tile& tile,
                                                     const Definition& definition,
                                                     const std::string& key) {
  const size_t rank = tile.sizes.size();
  Levels levels = {own_loops(stage), LoopNames(rank), LoopNames(rank)};
  for (size_t axis = 0; axis < rank; ++axis) {
    const auto split = [&](const std::optional<Number>& outer, const Number& size,
                           LoopNames& level) {
      if (size.value == 1) return;
      const LoopNames parts = steps.take(step::split(levels.outer[axis], {outer, size}));
      levels.outer[axis] = parts[0];
      level[axis] = parts[1];
    };
    split(rest, tile.sizes[axis], levels.inner);
    if (axis != tile.lane() && is_batch(definition, axis)) continue;
    const auto [outer, middle] =
        sampler_.divide(fmt::format("{}_axis{}", key, axis), levels.outer[axis]);
    split(outer, middle, levels.middle);
  }
  return levels;
}

void CpuScheduler::schedule_in_tiles(const std::string& reduction, const std::string& epilogue,
                                     const std::string& key) {
  const Stage whole = *steps.site(reduction).stage;
  const Definition& definition = whole.definition;
  scheduled.insert(epilogue);
  if (schedule_in_columns(reduction, epilogue, key)) return;
  const std::optional<Tile> tile = choose_tile(whole, own_extents(epilogue), key);
  if (!tile) return;

  const Levels levels = split_into_levels(epilogue, *tile, definition, key);
  const LanesGo usual = goes_by_panels(definition, *tile) ? LanesGo::First : LanesGo::BeforeRows;
  const auto choose_order = [&](const std::string& name) {
    const int64_t go =
        sampler_.pick(key + name, {{0}, {1}, {2}}, static_cast<int64_t>(usual)).value;
    return axis_order(definition, tile->usual, static_cast<LanesGo>(go));
  };
  const LoopNames outer = in_order(levels.outer, choose_order("_outer_order"));
  const bool has_middle = !joined({levels.middle}).empty();
  const std::vector<size_t> order =
      has_middle ? choose_order("_middle_order") : std::vector<size_t>();
  const LoopNames tiles = joined({outer, in_order(levels.middle, order)});
  const LoopNames inner = joined({levels.inner});
  steps.take(step::reorder(joined({tiles, inner})));

  const bool blocks = has_middle && definition.reduction_axes[0].extent >= 16 &&
                      !finds_index(*definition.reducer) && sampler_.toss(key + "_blocks", false);
  if (!steps.attempt(step::compute_at(reduction, blocks ? outer.back() : tiles.back()))) return;
  const size_t rank = definition.axes.size();
  const bool is_turned = tile->lane() + 1 < rank;
  if (is_turned)
    steps.take(step::transform_layout(reduction, moved_last(*program().arena, rank, tile->lane())));
  const auto partial = blocks ? block_terms(reduction, *tile, order, key) : std::nullopt;
  if (partial && is_turned)
    steps.take(
        step::transform_layout(*partial, moved_last(*program().arena, rank + 1, tile->lane() + 1)));
  if (partial || !blocks) {
    const std::string summed = tiles_in_blocks(partial.value_or(reduction), *tile);
    choose_prefetch(summed, definition, *tile, key);
    const std::vector<size_t> term_order = accumulate(summed, *tile, key);
    const auto panel = summed == reduction
                           ? dequantize_by_panels(summed, *tile, levels.outer[tile->lane()], key)
                           : std::nullopt;
    pack_operands(panel.value_or(summed), definition, *tile, term_order, key);
  }
  // A short sum would lose much of its time in spilling its tile for a loop to take.
  if (element_count(extents_of(definition.reduction_axes)) <= longest_short_sum && !blocks &&
      inner.back() == levels.inner[tile->lane()] &&
      is_cheap(steps.site(epilogue).stage->definition.value)) {
    for (const std::string& rows : std::span(inner).first(inner.size() - 1))
      steps.take(step::run_as(rows, LoopKind::Unrolled));
  }
  steps.attempt(step::run_as(inner.back(), LoopKind::Vector));
  if (work_of(definition) < 8 * work_worth_threads &&
      !sampler_.toss(key + "_parallel", work_of(definition) >= work_worth_threads))
    return;
  spread_over_threads(outer, work_worth_threads);
}

/// Each register tile sums one block of terms, and is added to the middle tile. Returns that stage.
std::optional<std::string> CpuScheduler::block_terms(const std::string& reduction, const Tile& tile,
                                                     std::span<const size_t> order,
                                                     const std::string& key) {
  const size_t rank = tile.sizes.size();
  const int64_t terms = steps.site(reduction).stage->definition.reduction_axes[0].extent;
  std::vector<Option> counts = tile_sizes(terms, std::min<int64_t>(terms / 8, 64));
  std::erase_if(counts, [&](const Option& count) { return terms % count.value != 0; });
  const Number count = sampler_.pick(key + "_term_blocks", counts, 4);
  const LoopNames axes = own_loops(reduction);
  const std::string block = steps.take(step::split(axes[rank], {count, rest}))[0];
  const auto partial = steps.attempt(step::rfactor(block, 0));
  if (!partial) return std::nullopt;

  LoopNames middle(rank);
  LoopNames inner(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    middle[axis] = axes[axis];
    if (tile.sizes[axis].value == 1) continue;
    const LoopNames parts = steps.take(step::split(axes[axis], {rest, tile.sizes[axis]}));
    middle[axis] = parts[0];
    inner[axis] = parts[1];
  }
  const std::string lanes = std::exchange(inner[tile.lane()], "");
  middle = in_order(middle, order);
  steps.take(step::reorder(joined({{block}, middle, inner, {lanes}})));
  if (!steps.attempt(step::compute_at(partial->front(), middle.back()))) return std::nullopt;
  steps.attempt(step::run_as(lanes, LoopKind::Vector));
  scheduled.insert(partial->front());
  return partial->front();
}

std::string CpuScheduler::tiles_in_blocks(const std::string& stage, const Tile& tile) {
  const size_t after_lane = tile.sizes.size() - 1 - tile.lane();
  return add_in_blocks(stage, [&](const std::string& block, LoopNames results) {
    if (after_lane > 0) {
      const size_t rank = results.size() + 1;
      steps.take(
          step::transform_layout(block, moved_last(*program().arena, rank, rank - 1 - after_lane)));
      const auto lane = results.end() - 1 - static_cast<ptrdiff_t>(after_lane);
      std::rotate(lane, lane + 1, results.end());
      steps.take(step::reorder(results));
    }
    steps.attempt(step::run_as(results.back(), LoopKind::Vector));
  });
}

std::vector<size_t> CpuScheduler::accumulate(const std::string& stage, const Tile& tile,
                                             const std::string& key) {
  Shape extents = extents_of(steps.site(stage).stage->definition.reduction_axes);
  LoopNames own = own_loops(stage);
  const auto first_term = own.end() - std::ssize(extents);
  const auto first_axis = first_term - std::ssize(tile.sizes);
  const std::optional<DotProduct>& dot = tile.usual.dot;
  const LoopNames in_a_lane =
      dot ? split_terms(steps, *dot, {first_term, own.end()}, extents) : LoopNames();

  std::vector<size_t> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  const Definition sum = steps.site(stage).stage->definition;
  if (element_count(extents) > extents[0] && extents[0] > 1 &&
      sampler_.toss(key + "_turns", first_terms_are_contiguous(sum))) {
    // In a grouped convolution only the neighbouring taps share any loads, so those stay innermost.
    const bool is_grouped = is_batch(sum, sum.axes.size() - tile.sizes.size() + tile.lane());
    std::rotate(order.begin(), order.begin() + 1, order.end() - (is_grouped ? 1 : 0));
  }
  // Those of one term go outside, so that the last loop is the one worth unrolling.
  std::ranges::stable_partition(order, [&](size_t axis) { return extents[axis] == 1; });
  LoopNames terms = in_order({first_term, own.end()}, order);

  const int64_t last = extents[order.back()];
  std::vector<Option> copies = {{1}};
  for (const int64_t count : {int64_t{2}, int64_t{4}}) {
    if (last > count && last % count == 0) copies.push_back({count});
  }
  if (last > 1 && last <= longest_unrolled) copies.push_back({last});
  const Number unrolled = sampler_.pick(key + "_unroll", copies, last <= 3 ? last : 1);
  if (unrolled.value > 1 && unrolled.value < last) {
    const LoopNames parts = steps.take(step::split(terms.back(), {rest, unrolled}));
    terms.back() = parts[0];
    terms.push_back(parts[1]);
  }

  LoopNames around(own.begin(), first_axis);
  LoopNames rows;
  for (size_t axis = 0; axis < tile.sizes.size(); ++axis) {
    if (axis == tile.lane()) continue;
    (tile.sizes[axis].value > 1 ? rows : around)
        .push_back(first_axis[static_cast<ptrdiff_t>(axis)]);
  }
  const LoopNames lanes = steps.take(step::split(first_axis[static_cast<ptrdiff_t>(tile.lane())],
                                                 {rest, dot ? dot->lanes() : tile.usual.lanes}));
  steps.take(step::reorder(joined({around, terms, rows, lanes, in_a_lane})));
  if (unrolled.value > 1) steps.take(step::run_as(terms.back(), LoopKind::Unrolled));
  for (const std::string& loop : joined({rows, {lanes[0]}}))
    steps.take(step::run_as(loop, LoopKind::Unrolled));
  if (!dot || !steps.attempt(step::tensorize(lanes[1], dot->intrinsic->name)))
    steps.attempt(step::run_as(lanes[1], LoopKind::Vector));
  return order;
}

}  // namespace tilesmith
