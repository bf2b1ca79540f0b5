// Operators that read an image between its cells, at places that are data. Each spatial axis has a
// table of the cells that a sample reads, and one of their weights.
//
// output Y[n<1, c<3, x<8]: f32 = sum(r<2; X[n, c, Cell[n, x, r]] * Weight[n, x, r])

#include <fmt/format.h>

#include <algorithm>

#include "onnx/operators.h"
#include "onnx/operators/gather.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/resize.h"

namespace tilesmith {
namespace {

struct AxisTaps {
  Value cell;
  Value weight;
};

void require_cells(const Value& x) {
  if (!ensure_at_most(1, element_count(slice_of(x.shape, 2))))
    throw InputError(fmt::format("{} has nothing to sample", to_string(x)));
}

struct GridSampling {
  int64_t taps;  ///< Along each axis: 1 for the nearest cell, 2 for linear and 4 for cubic.
  std::string_view padding;
  bool aligns_corners;

  /// Where a coordinate that runs from -1 to 1 lies among the cells.
  Expr place_of(Expr coordinate, const Extent& extent) const {
    // In f32, the fraction of a place in a wide image has few bits. The nearest cell is PyTorch's.
    if (taps > 1) coordinate = as_type(Type::F64, coordinate);
    const Expr half = literal_like(coordinate, 0.5);
    const Expr place = aligns_corners ? (coordinate + 1) * half * (extent - 1)
                                      : ((coordinate + 1) * extent - 1) * half;
    // Even an infinite one then has a cell and a fraction.
    return min(max(taps == 1 ? make(Op::Rint, {place}) : place, -max_elements), max_elements);
  }

  /// The cell that stands in for one beyond the edge. With zeros there is none, and it stays out.
  Expr padded_cell(Expr cell, const Extent& extent) const {
    if (padding == "zeros") return cell;
    if (padding == "border" || extent == 1) return min(max(cell, 0), extent - 1);
    const Extent period = 2 * (aligns_corners ? extent - 1 : extent);
    const Expr phase = floormod(cell, period);
    return min(phase, -phase + (aligns_corners ? period : period - 1));
  }
};

AxisTaps grid_taps(NodeContext& node, const Value& x, const Value& grid, size_t axis,
                   const GridSampling& sampling) {
  const Extent extent = x.shape[axis];
  // The grid lists the last axis first.
  const Expr part = node.arena().index(static_cast<int64_t>(x.rank() - 1 - axis));
  const auto place = [&](Indices i) {
    return sampling.place_of(grid[with_index(i, grid.rank() - 1, part)], extent);
  };
  const auto step = [&](Indices i) { return plus(i.back(), -((sampling.taps - 1) / 2)); };
  const Extents table = joined(slice_of(grid.shape, 0, grid.rank() - 1), {sampling.taps});
  return {node.compute(table,
                       [&](Indices i) {
                         const Expr below = cast(Type::I64, make(Op::Floor, {place(i)}));
                         return sampling.padded_cell(below + cast(Type::I64, step(i)), extent);
                       }),
          node.compute(table, [&](Indices i) {
            const Expr fraction = place(i) - make(Op::Floor, {place(i)});
            const Expr distance = make(Op::Abs, {cast(fraction.type(), step(i)) - fraction});
            return as_type(x.type, interpolation_weight(distance, sampling.taps == 4, -0.75));
          })};
}

Outputs grid_sample(NodeContext& node) {
  const Value given = node.input(0);
  const Value grid = node.widened(node.input(1, Domain::Float));
  require_rank(given, 3);
  require_cells(given);
  require_exact_rank(grid, "grid", given.rank());
  const Extents samples = slice_of(grid.shape, 1, grid.rank() - 1);
  require_shape(grid, "grid", joined(joined({given.shape[0]}, samples), {std::ssize(samples)}));
  const std::string_view mode = node.opset() < 20
                                    ? node.choice("mode", {"bilinear", "nearest", "bicubic"})
                                    : node.choice("mode", {"linear", "nearest", "cubic"});
  const GridSampling sampling = {
      .taps = mode == "nearest"          ? 1
              : mode.ends_with("linear") ? 2
                                         : 4,
      .padding = node.choice("padding_mode", {"zeros", "border", "reflection"}),
      .aligns_corners = node.flag("align_corners")};
  const bool blends = sampling.taps > 1;
  const Value x = blends && !is_float(given.type) ? node.converted(given, Type::F64) : given;
  std::vector<AxisTaps> axes;
  for (size_t axis = 2; axis < x.rank(); ++axis)
    axes.push_back(grid_taps(node, x, grid, axis, sampling));

  const Extents taps(blends ? axes.size() : 0, sampling.taps);
  const Value y = node.reduce(
      joined(slice_of(x.shape, 0, 2), samples), Reducer::Sum, taps, [&](Indices i, Indices r) {
        std::vector<Expr> source = {i[0], i[1]};
        Expr is_inside = node.arena().boolean(true);
        Expr weight;
        for (size_t d = 0; d < axes.size(); ++d) {
          const std::vector<Expr> tap =
              joined(joined({i[0]}, slice_of(i, 2)), {blends ? r[d] : node.arena().index(0)});
          const Expr cell = axes[d].cell[tap];
          source.push_back(clamped_index(cell, x.shape[d + 2]));
          is_inside = both(is_inside, both(ge(cell, 0), lt(cell, x.shape[d + 2])));
          if (blends) weight = weight ? weight * axes[d].weight[tap] : axes[d].weight[tap];
        }
        const Expr term = blends ? x[source] * weight : x[source];
        return sampling.padding == "zeros" ? select(is_inside, term, 0) : term;
      });
  return {node.converted(y, given.type)};
}

struct RegionSampling {
  double scale;
  bool is_half_pixel;
  int64_t ratio;  ///< The samples along a bin's side. If it is 0, as many as the bin has cells.
  Reducer reducer;
};

/// The tables are [region, bin, sample, 2], along the `axis` of `x` that is 2 or 3.
///
/// A region that is data may need any number of samples. But they are then over half a cell apart,
/// so few can lie in the image. The tables begin just before it, and end just after it.
AxisTaps region_taps(NodeContext& node, const Value& x, const Value& regions, size_t axis,
                     const Extent& bins, const RegionSampling& sampling) {
  Arena& arena = node.arena();
  const Extent extent = x.shape[axis];
  const auto number = [&](double value) { return arena.floating(Type::F64, value); };
  struct Sample {
    Expr place;
    Expr weight;
  };
  const auto sample_at = [&](Indices i) {
    const auto corner = [&](Type type, size_t place) {
      const std::array at = {i[0], arena.index(static_cast<int64_t>(place))};
      return as_type(type, regions[at]) * arena.floating(type, sampling.scale) -
             arena.floating(type, sampling.is_half_pixel ? 0.5 : 0);
    };
    const auto bin_in = [&](Type type) {
      const Expr size = corner(type, 5 - axis) - corner(type, 3 - axis);
      return quotient(sampling.is_half_pixel ? size : max(size, 1), bins);
    };
    const Expr bin = bin_in(Type::F64);
    const Expr start = corner(Type::F64, 3 - axis) + cast(Type::F64, i[1]) * bin;
    // PyTorch counts cells in the regions' type, where -0.6 to 0.4 is one cell and no more.
    const Expr cells =
        select(lt(make(Op::Abs, {bin}), 1 << 24), as_type(Type::F64, bin_in(regions.type)), bin);
    const Expr wanted =
        sampling.ratio > 0 ? arena.number(Type::F64, sampling.ratio) : make(Op::Ceil, {cells});
    const Expr count = max(wanted, 1);
    Expr own = cast(Type::F64, i[2]);
    if (sampling.ratio == 0) {
      const Expr skipped = make(Op::Floor, {quotient((-start - 1) * count, bin)}) - 1;
      own = own + select(gt(bin, 1), min(max(skipped, 0), count - 1), 0);
    }
    // A sample too many has no weight in a mean, and repeats the last one in a maximum.
    const Expr place = start + quotient((min(own, count - 1) + number(0.5)) * bin, count);
    const bool is_mean = sampling.reducer == Reducer::Sum;
    const Expr exists = is_mean ? lt(own, wanted) : gt(wanted, 0);
    return Sample{min(max(place, 0), extent - 1),
                  select(both(exists, both(ge(place, -1), le(place, extent))),
                         is_mean ? quotient(number(1), count) : number(1), 0)};
  };
  const Extents table = {regions.shape[0], bins,
                         sampling.ratio > 0 ? sampling.ratio : (2 * extent) + 6, 2};
  return {node.compute(table,
                       [&](Indices i) {
                         return cast(Type::I64, sample_at(i).place) + cast(Type::I64, i[3]);
                       }),
          node.compute(table, [&](Indices i) {
            const auto [place, weight] = sample_at(i);
            const Expr fraction = place - make(Op::Floor, {place});
            return as_type(x.type, weight * select(eq(i[3], 1), fraction, -fraction + 1));
          })};
}

/// A cell with no weight is left out, even if it is infinite.
Expr weighted(Expr cell, Expr weight) {
  return select(ne(weight, 0), cell * weight, 0);
}

Outputs roi_align(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const Value regions = node.input_like(1, 0);
  const Value images = node.input(2, Domain::Integer);
  require_exact_rank(x, "X", 4);
  require_cells(x);
  require_exact_rank(images, "batch_indices", 1);
  require_shape(regions, "rois", {images.shape[0], 4});
  const RegionSampling sampling = {
      .scale = node.real("spatial_scale", 1),
      .is_half_pixel =
          node.opset() >= 16 && node.choice("coordinate_transformation_mode",
                                            {"half_pixel", "output_half_pixel"}) == "half_pixel",
      .ratio = std::max<int64_t>(node.integer("sampling_ratio", 0), 0),
      .reducer = node.choice("mode", {"avg", "max"}) == "avg" ? Reducer::Sum : Reducer::Maximum};
  const Extents shape = {images.shape[0], x.shape[1], node.integer("output_height", 1),
                         node.integer("output_width", 1)};
  if (element_count(shape) == 0) return {node.zeros(x.type, shape)};
  if (x.shape[0] == 0) throw InputError(fmt::format("{} has no image", to_string(x)));
  check_picks(node, images.shape, x.shape[0], [&](Indices n) { return images[n]; });

  const AxisTaps rows = region_taps(node, x, regions, 2, shape[2], sampling);
  const AxisTaps columns = region_taps(node, x, regions, 3, shape[3], sampling);
  const Extents row_taps = slice_of(rows.cell.shape, 2);
  const Extents column_taps = slice_of(columns.cell.shape, 2);
  const auto along_row = [&](Indices i, Indices r) {
    const std::array tap = {i[0], i[3], r[0], r[1]};
    const Expr image = clamped_index(floormod(images[i.first(1)], x.shape[0]), x.shape[0]);
    return weighted(x[std::array{image, i[1], i[2], clamped_index(columns.cell[tap], x.shape[3])}],
                    columns.weight[tap]);
  };
  const auto over_rows = [&](const Extents& taps,
                             const std::function<Expr(Indices, Indices)>& row) {
    return node.reduce(shape, sampling.reducer, taps, [&](Indices i, Indices r) {
      const std::array tap = {i[0], i[2], r[0], r[1]};
      return weighted(
          row(with_index(i, 2, clamped_index(rows.cell[tap], x.shape[2])), r.subspan(2)),
          rows.weight[tap]);
    });
  };
  if (sampling.ratio > 0) return {over_rows(joined(row_taps, column_taps), along_row)};
  // With so many samples, one axis at a time. No weight is negative, so a maximum allows that too.
  const Value narrowed = node.reduce({shape[0], shape[1], x.shape[2], shape[3]}, sampling.reducer,
                                     column_taps, along_row);
  return {over_rows(row_taps, [&](Indices i, Indices) { return narrowed[i]; })};
}

using enum OnnxOperator::Halves;

constexpr auto sampling_family = std::to_array<OnnxOperator>({
    {"GridSample", grid_sample, InF32},
    {"RoiAlign", roi_align, InF32},
});

}  // namespace

std::span<const OnnxOperator> sampling_operators() {
  return sampling_family;
}

}  // namespace tilesmith
