#include "schedule/register_tile.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// An input is worth copying into a better layout if each element is used this often.
constexpr double reuse_worth_packing = 16;
/// Multiply-adds that must be independent to hide their latency.
constexpr double accumulators_to_fill_pipeline = 8;

/// How many elements a load moves as `axis` advances, if that is constant.
std::optional<int64_t> stride_along(const Program& program, const Stage& stage, Expr load,
                                    const Axis& along) {
  const Expr axis = along.var;
  const Analyzer analyzer = Analyzer()
                                .with(stage.definition.axes)
                                .with(stage.definition.reduction_axes)
                                .with(axis, {0, along.extent - 2});
  const Shape& shape = program.buffer(load.tensor()).shape;
  int64_t stride = 0;
  for (size_t i = 0; i < shape.size(); ++i) {
    const Expr step = contains(load[i], axis)
                          ? analyzer.simplify(substitute(load[i], {{axis, axis + 1}}) - load[i])
                          : axis.arena().index(0);
    if (!step.is_const() || step.int_value() > shape[i] || step.int_value() < -shape[i])
      return std::nullopt;
    stride = (stride * shape[i]) + step.int_value();
  }
  return stride;
}

/// The dimension to block so that the load becomes contiguous, if a copy would pay.
std::optional<size_t> packable_dimension(const Program& program, const Stage& stage, Expr load,
                                         Expr axis) {
  const Buffer& buffer = program.buffer(load.tensor());
  const bool pays = buffer.role == Role::Const ||
                    work_of(stage.definition) >=
                        reuse_worth_packing * static_cast<double>(element_count(buffer.shape));
  const auto indices = load.operands();
  const auto plain = std::ranges::find(indices, axis);
  const bool is_only_use =
      std::ranges::count_if(indices, [&](Expr index) { return contains(index, axis); }) == 1 &&
      std::ranges::count(loads_in(stage.definition.value), buffer.name, &Expr::tensor) == 1;
  return pays && is_only_use && plain != indices.end()
             ? std::optional<size_t>(plain - indices.begin())
             : std::nullopt;
}

struct TileOperand {
  bool varies_in_lanes;
  bool varies_in_rows;
  double cost;  ///< Of loading it once, in plain loads.
};

double cost_of(const RegisterTile& tile, std::span<const TileOperand> operands,
               std::span<const Axis> axes) {
  double loads = 0;
  double traffic = 0;
  for (const TileOperand& operand : operands) {
    const double own =
        operand.cost * static_cast<double>((operand.varies_in_lanes ? tile.vectors : 1) *
                                           (operand.varies_in_rows ? tile.rows : 1));
    loads += own;
    // A broadcast mostly finds its line in the nearest cache, and a vector takes a new one.
    traffic += own * (operand.varies_in_lanes ? 1.5 : 0.75);
  }
  const auto accumulators = static_cast<double>(tile.vectors * tile.rows);
  // Loads overlap with arithmetic, but fewer are still kinder to the caches.
  const double cycles =
      (std::max({accumulators, loads, accumulators_to_fill_pipeline}) + (traffic / 4)) / 2;
  const auto useful = [](int64_t extent, int64_t size) {
    const int64_t tiles = ceil_div(extent, size);
    // A partial tile has its own, slower code.
    return static_cast<double>(extent) / static_cast<double>(tiles) *
           (extent % size == 0 ? 1 : 0.9);
  };
  return cycles / useful(axes[tile.lane_axis].extent, tile.width()) /
         (tile.row_axis ? useful(axes[*tile.row_axis].extent, tile.rows) : 1);
}

}  // namespace

RegisterTile best_tile_along(const Program& program, const Stage& stage, size_t lane_axis,
                             const CpuModel& cpu) {
  const std::vector<Axis>& axes = stage.definition.axes;
  const Axis& along = axes[lane_axis];
  RegisterTile tile{
      .lane_axis = lane_axis,
      .lanes = std::min<int64_t>(cpu.lanes(stage.definition.value.type()), along.extent)};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axis != lane_axis && axes[axis].extent > 1) tile.row_axis = axis;
  }

  std::vector<TileOperand> operands;
  for (const Expr load : loads_in(stage.definition.value)) {
    const auto stride = stride_along(program, stage, load, along);
    const auto dimension = packable_dimension(program, stage, load, along.var);
    const bool is_contiguous = stride == 0 || stride == 1;
    // Contiguous rows that lie far apart are packed too, so that a tile's operand is one stream.
    const bool packs = dimension && (!is_contiguous || along.extent > 4 * tile.lanes);
    if (packs) tile.packed.emplace_back(load.tensor(), *dimension);
    const double cost = packs || is_contiguous             ? 1
                        : stride && std::abs(*stride) <= 4 ? 3
                                                           : static_cast<double>(tile.lanes);
    operands.push_back(
        {stride != 0, tile.row_axis && contains(load, axes[*tile.row_axis].var), cost});
  }

  std::optional<RegisterTile> best;
  const int64_t most_rows = tile.row_axis ? axes[*tile.row_axis].extent : 1;
  for (tile.vectors = 1; tile.vectors <= 8 && tile.width() - tile.lanes < along.extent;
       ++tile.vectors) {
    // The accumulators, one row of the vector operand, and a broadcast must all fit. With none to
    // spare, an epilogue's constants push accumulators out.
    for (tile.rows = 1;
         tile.rows <= most_rows && (tile.rows + 1) * tile.vectors < cpu.vector_registers * 15 / 16;
         ++tile.rows) {
      tile.cost = cost_of(tile, operands, axes);
      if (!best || tile.cost < best->cost) best = tile;
    }
  }
  return *best;
}

std::optional<RegisterTile> best_tile(const Program& program, const Stage& stage,
                                      const CpuModel& cpu) {
  std::optional<RegisterTile> best;
  for (size_t axis = stage.definition.axes.size(); axis-- > 0;) {
    if (stage.definition.axes[axis].extent < 2) continue;
    RegisterTile tile = best_tile_along(program, stage, axis, cpu);
    if (!best || tile.cost < best->cost) best = std::move(tile);
  }
  return best;
}

bool is_batch(const Definition& definition, size_t axis) {
  const std::vector<Expr> loads = loads_in(definition.value);
  return loads.size() > 1 && std::ranges::all_of(loads, [&](Expr load) {
           return contains(load, definition.axes[axis].var);
         });
}

double panel_bytes(const Definition& definition, int64_t width) {
  return static_cast<double>(element_count(extents_of(definition.reduction_axes))) *
         static_cast<double>(width * size_of(definition.value.type()));
}

double work_of(const Definition& definition) {
  return static_cast<double>(element_count(extents_of(definition.axes))) *
         static_cast<double>(element_count(extents_of(definition.reduction_axes)));
}

bool runs_along(const Program& program, const Stage& stage, const Axis& axis) {
  return std::ranges::all_of(loads_in(stage.definition.value), [&](Expr load) {
    const auto stride = stride_along(program, stage, load, axis);
    return stride == 0 || stride == 1;
  });
}

}  // namespace tilesmith
