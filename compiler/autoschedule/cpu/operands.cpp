// How the operands of a register tile reach it: packed into panels, and fetched ahead.

#include <fmt/core.h>

#include <algorithm>

#include "autoschedule/cpu/scheduler.h"
#include "autoschedule/periods.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// Enough to hide the latency of main memory from a stream that is read only once.
constexpr int64_t least_prefetch_bytes = 4096;

/// One dimension is cut into panels of `width`. The others go `outside` the panels or `inside`
/// them, and the place within a panel's width comes last.
struct Panels {
  size_t dimension = 0;
  int64_t width = 1;
  std::vector<size_t> outside;
  std::vector<size_t> inside;
  /// If not 0, so much of the dimension is a band, whose panels are all used before the next
  /// band's.
  int64_t band = 0;

  /// `(v0, v1) -> [v1 // 4, v0, v1 % 4]`
  IndexMap map(Arena& arena) const {
    const std::vector<Expr> from = layout_parameters(arena, outside.size() + 1 + inside.size());
    const Expr place = band > 0 ? floormod(from[dimension], band) : from[dimension];
    IndexMap result = {from, in_order(from, floordiv(place, width), floormod(place, width))};
    if (band > 0) result.results.insert(result.results.begin(), floordiv(from[dimension], band));
    return result;
  }

  /// Names for the dimensions, with two in the place of the one that is cut.
  template <class Name>
  std::vector<Name> in_order(const std::vector<Name>& names, Name panel, Name lane) const {
    std::vector<Name> ordered;
    ordered.reserve(names.size() + 1);
    for (const size_t other : outside) ordered.push_back(names[other]);
    ordered.push_back(std::move(panel));
    for (const size_t other : inside) ordered.push_back(names[other]);
    ordered.push_back(std::move(lane));
    return ordered;
  }
};

/// In the order in which the tiles read: batches, panels, and then the terms.
Panels panels_for(Expr load, const Definition& definition, size_t dimension, int64_t width,
                  std::span<const size_t> term_order) {
  Panels panels = {.dimension = dimension, .width = width};
  const auto depth_of = [&](size_t other) {
    const auto walks = [&](size_t axis) {
      return load[other] == definition.reduction_axes[axis].var;
    };
    const auto found = std::ranges::find_if(term_order, walks);
    return found == term_order.end() ? -1 : found - term_order.begin();
  };
  for (size_t other = 0; other < load.operands().size(); ++other) {
    if (other != dimension) (depth_of(other) < 0 ? panels.outside : panels.inside).push_back(other);
  }
  std::ranges::stable_sort(panels.inside, {}, depth_of);
  return panels;
}

double bytes_of(const Buffer& buffer) {
  return static_cast<double>(byte_count(buffer.type, buffer.shape));
}

}  // namespace

bool CpuScheduler::is_constant(TensorName tensor) const {
  return program().buffer(tensor).role == Role::Const || precomputed.contains(tensor);
}

bool CpuScheduler::goes_by_panels(const Definition& definition, const Tile& tile) const {
  double in_lanes = 0;
  double broadcast = 0;
  for (const Expr load : loads_in(definition.value)) {
    double& bytes = contains(load, definition.axes[tile.lane()].var) ? in_lanes : broadcast;
    bytes = std::max(bytes, bytes_of(program().buffer(load.tensor())));
  }
  return broadcast > 0 && in_lanes > std::min(broadcast, static_cast<double>(cpu_.cache_bytes) / 2);
}

/// A cheap stage that only a packing copy reads, such as a transpose, is done on the way.
void CpuScheduler::absorb(TensorName operand) {
  const std::vector<Site> writers = program().writers_of(operand);
  if (writers.size() != 1 || program().readers_of(operand).size() != 1 ||
      !is_unscheduled(writers[0]) || !is_cheap(writers[0].stage->definition.value) ||
      has_cases(program(), *writers[0].stage))
    return;
  const std::string stage = steps.name_of(operand);
  if (steps.attempt(step::compute_inline(stage))) scheduled.insert(stage);
}

/// Constants always are. For an input that is a choice.
void CpuScheduler::pack_operands(const std::string& stage, const Definition& definition,
                                 const Tile& tile, std::span<const size_t> term_order,
                                 const std::string& key) {
  const std::vector<Expr> loads = loads_of_terms(definition);
  for (size_t operand = 0; operand < loads.size(); ++operand) {
    const Expr load = loads[operand];
    const size_t rank = load.operands().size();
    const size_t along = std::ranges::find(load.operands(), definition.axes[tile.lane()].var) -
                         load.operands().begin();
    if (along == rank || std::ranges::count(loads, load.tensor(), &Expr::tensor) > 1) continue;
    const bool pays = std::ranges::count(tile.usual.packed, load.tensor(),
                                         &std::pair<TensorName, size_t>::first) > 0;
    const std::string its_key = fmt::format("{}_operand{}", key, operand);
    const bool when_compiling = is_constant(load.tensor());
    if (!when_compiling && !(pays && sampler_.toss(its_key + "_packs", true))) continue;

    const auto cache =
        steps.attempt(step::cache_read(stage, steps.name_of(load.tensor()), Scope::Global));
    if (!cache) continue;
    const std::string& copy = cache->front();
    if (!when_compiling) absorb(load.tensor());
    Panels panels = panels_for(load, definition, along, tile.sizes[tile.lane()].value, term_order);
    if (when_compiling && tile.box[tile.lane()] < definition.axes[tile.lane()].extent)
      panels.band = tile.box[tile.lane()];
    IndexMap map = panels.map(*program().arena);
    if (tile.usual.dot) map = with_terms_in_lanes(map, load, definition, *tile.usual.dot);
    steps.attempt(step::transform_layout(copy, map, 0));
    if (!when_compiling) place(copy, its_key);

    const LoopNames axes = own_loops(copy);
    const LoopNames parts = steps.take(step::split(axes[along], {rest, panels.width}));
    LoopNames order = panels.in_order(axes, parts[0], parts[1]);
    // What lies the other way is turned in squares.
    const Stage packing = *steps.site(copy).stage;
    const auto runs = [&](size_t dimension) {
      const Axis& axis = packing.definition.axes[dimension];
      return axis.extent > 1 && runs_along(program(), packing, axis);
    };
    const bool turns =
        !when_compiling && !runs(along) && !panels.inside.empty() && runs(panels.inside.back());
    if (turns) {
      const LoopNames rows =
          steps.take(step::split(axes[panels.inside.back()], {rest, tile.usual.lanes}));
      const LoopNames lanes = steps.take(step::split(parts[1], {rest, tile.usual.lanes}));
      order.resize(order.size() - 2);
      order.insert(order.end(), {rows[0], lanes[0], rows[1], lanes[1]});
    }
    steps.take(step::reorder(order));
    if (turns || runs(along)) steps.attempt(step::run_as(order.back(), LoopKind::Vector));
    order.resize(panels.outside.size() + 1);
    spread_over_threads(order, work_of(steps.site(copy).stage->definition));
    scheduled.insert(copy);
  }
}

/// While the rows of one panel of weights are at work, the next panel arrives.
void CpuScheduler::choose_prefetch(const std::string& stage, const Definition& definition,
                                   const Tile& tile, const std::string& key) {
  const auto is_large_panel = [&](Expr load) {
    return is_constant(load.tensor()) && contains(load, definition.axes[tile.lane()].var) &&
           8 * bytes_of(program().buffer(load.tensor())) >= static_cast<double>(cpu_.cache_bytes);
  };
  if (std::ranges::none_of(loads_in(definition.value), is_large_panel)) return;
  int64_t row_tiles = 1;
  for (size_t axis = 0; axis < tile.sizes.size(); ++axis) {
    if (axis != tile.lane() && !is_batch(definition, axis))
      row_tiles *= ceil_div(tile.box[axis], tile.sizes[axis].value);
  }
  const double panel = panel_bytes(definition, tile.sizes[tile.lane()].value);
  const auto whole = static_cast<int64_t>(std::min(panel, static_cast<double>(cpu_.cache_bytes)));
  std::vector<Option> distances = {{0}, {least_prefetch_bytes}};
  if (row_tiles > 1 && whole > least_prefetch_bytes) distances.push_back({whole, 4});
  const Number distance = sampler_.pick(
      key + "_prefetch", distances, goes_by_panels(definition, tile) ? distances.back().value : 0);
  if (distance.value > 0) steps.take(step::annotate(stage, prefetch_key, distance));
}

}  // namespace tilesmith
