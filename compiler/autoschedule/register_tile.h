// Choosing the block of a reduction's results that is kept in vector registers.
#pragma once

#include <optional>

#include "autoschedule/autoschedule.h"
#include "autoschedule/cpu/dot_products.h"
#include "schedule/indexed_program.h"

namespace tilesmith {

/// `rows` by `vectors` accumulators, of `lanes` each.
struct RegisterTile {
  size_t lane_axis = 0;
  int64_t lanes = 1;
  int64_t vectors = 1;
  std::optional<size_t> row_axis;
  int64_t rows = 1;
  /// Operands to copy first, with this dimension in panels of the tile's width.
  std::vector<std::pair<TensorName, size_t>> packed;
  std::optional<DotProduct> dot;
  /// Estimated, in cycles for each term of the reduction.
  double cost = 0;

  int64_t width() const { return lanes * vectors; }
};

/// With `x` for `x + r`, where `r` is a tap of a window of 1.
std::vector<Expr> loads_of_terms(const Definition& reduction);

/// What a cost model takes the axes' extents to be: an open batch is often 1, whatever its
/// capacity.
Shape likely_extents(std::span<const Axis> axes, bool first_is_batch = false);

/// The cheapest for a box of the stage's results, with its lanes along an axis that is longer than
/// 1 there.
RegisterTile best_tile_along(const IndexedProgram& program, const Stage& stage, const Shape& box,
                             size_t lane_axis, const CpuModel& cpu);

/// The cheapest tile. Nothing if the box has no axis longer than 1.
std::optional<RegisterTile> best_tile(const IndexedProgram& program, const Stage& stage,
                                      const Shape& box, const CpuModel& cpu);

/// Whether no operand of a product is reused along the axis.
bool is_batch(const Definition& definition, size_t axis);
/// Whether each of two operands is used for several results.
bool reuses_both_operands(const Definition& reduction);

/// What a tile of this width reads of its vector operand, over all the terms.
double panel_bytes(const Definition& definition, int64_t width);

/// How many of the last of `axes` make one run in memory for each load that has any of them.
size_t axes_in_a_run(const IndexedProgram& program, const Stage& stage, std::span<const Axis> axes);

/// Whether each load moves by one element, or not at all, as `axis` advances.
bool runs_along(const IndexedProgram& program, const Stage& stage, const Axis& axis);

}  // namespace tilesmith
