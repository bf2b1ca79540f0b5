#include "autoschedule/register_tile.h"

#include <algorithm>
#include <array>
#include <bit>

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
/// More rows gain little, and the elements that their windows share would no longer fit the
/// registers.
constexpr int64_t tallest_tile = 14;
constexpr int64_t usual_open_extent = 128;

/// How many elements a load moves as `axis` advances, if that is constant.
std::optional<int64_t> stride_along(const IndexedProgram& program, const Stage& stage, Expr load,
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

/// Whether lanes share elements that lie close together, as the filters of a group share its data.
bool is_shared_by_neighbours(Expr load, Expr axis) {
  bool divides = false;
  const Expr rest = transform(load.operands().back(), [&](Expr e) {
    const bool is_group = e.op() == Op::FloorDiv && e[0] == axis && e[1].is_const() &&
                          std::has_single_bit(static_cast<uint64_t>(e[1].int_value()));
    divides = divides || is_group;
    return is_group ? e[1] : e;
  });
  const auto before = load.operands().first(load.operands().size() - 1);
  return divides && !contains(rest, axis) &&
         std::ranges::none_of(before, [&](Expr index) { return contains(index, axis); });
}

/// The dimension to block so that the load becomes contiguous, if a copy would pay.
std::optional<size_t> packable_dimension(const IndexedProgram& program, const Stage& stage,
                                         Expr load, Expr axis) {
  const Buffer& buffer = program.buffer(load.tensor());
  // Turning squares is quicker than gathering their columns even once.
  const bool is_turned =
      !load.operands().empty() && !contains(load.operands().back(), axis) &&
      std::ranges::count(stage.definition.reduction_axes, load.operands().back(), &Axis::var) > 0;
  const double reuse = work_of(stage.definition) / static_cast<double>(element_count(buffer.shape));
  // The rows of a lone operand are turned only if they are too short for partial results in lanes.
  constexpr int64_t shortest_turned = 5;
  constexpr int64_t longest_turned = 31;
  const int64_t terms = element_count(extents_of(stage.definition.reduction_axes));
  const bool is_lone = loads_in(stage.definition.value).size() == 1;
  const double turned_reuse = terms >= shortest_turned && terms <= longest_turned ? 1
                              : is_lone ? reuse_worth_packing
                                        : 2;
  const bool pays =
      buffer.role == Role::Const || reuse >= (is_turned ? turned_reuse : reuse_worth_packing);
  const auto indices = load.operands();
  const auto plain = std::ranges::find(indices, axis);
  const bool is_only_use =
      std::ranges::count_if(indices, [&](Expr index) { return contains(index, axis); }) == 1 &&
      std::ranges::count(loads_in(stage.definition.value), buffer.name, &Expr::tensor) == 1;
  return pays && is_only_use && plain != indices.end()
             ? std::optional<size_t>(plain - indices.begin())
             : std::nullopt;
}

/// Whether each term takes a new line of a tensor that the cache cannot hold.
bool leaps_between_terms(const IndexedProgram& program, const Stage& stage, Expr load,
                         const CpuModel& cpu) {
  if (byte_count(load.type(), program.buffer(load.tensor()).shape) <= cpu.cache_bytes) return false;
  const int64_t near = cache_line / size_of(load.type());
  return std::ranges::all_of(stage.definition.reduction_axes, [&](const Axis& term) {
    const auto stride = term.extent > 1 ? stride_along(program, stage, load, term) : near;
    return stride && std::abs(*stride) >= near;
  });
}

struct TileOperand {
  bool varies_in_lanes;
  bool varies_in_rows;
  bool leaps;   ///< A broadcast that waits for memory at each term.
  double cost;  ///< Of loading it once, in plain loads.
};

double cycles_for_a_term(int64_t rows, int64_t vectors, std::span<const TileOperand> operands) {
  double loads = 0;
  double traffic = 0;
  for (const TileOperand& operand : operands) {
    const double own = operand.cost * static_cast<double>((operand.varies_in_lanes ? vectors : 1) *
                                                          (operand.varies_in_rows ? rows : 1));
    loads += own;
    // A broadcast mostly finds its line in the nearest cache, and a vector takes a new one.
    traffic += (own * (operand.varies_in_lanes ? 1.5 : 0.75)) + (operand.leaps ? 6 : 0);
  }
  const auto accumulators = static_cast<double>(vectors * rows);
  // Loads overlap with arithmetic, but fewer are still kinder to the caches.
  return (std::max({accumulators, loads, accumulators_to_fill_pipeline}) + (traffic / 4)) / 2;
}

/// The mean over the whole tiles and the smaller ones at the edges, which get code of their own.
double cost_of(const RegisterTile& tile, std::span<const TileOperand> operands,
               std::span<const Axis> axes) {
  // An open axis is taken to be of a usual length, with half a tile left over.
  const auto likely = [](const Axis& axis, int64_t size) {
    if (!axis.open || axis.extent <= size) return axis.extent;
    return (std::min(axis.extent - size, usual_open_extent) / size * size) + ceil_div(size, 2);
  };
  const int64_t width = likely(axes[tile.lane_axis], tile.width());
  const int64_t height = tile.row_axis ? likely(axes[*tile.row_axis], tile.rows) : 1;
  const auto pieces = [](int64_t extent, int64_t size) {
    return std::array{std::pair(size, extent / size), std::pair(extent % size, int64_t{1})};
  };
  double cycles = 0;
  for (const auto [rows, down] : pieces(height, tile.rows)) {
    for (const auto [columns, across] : pieces(width, tile.width())) {
      if (rows == 0 || columns == 0) continue;
      cycles += static_cast<double>(down) * static_cast<double>(across) *
                cycles_for_a_term(rows, ceil_div(columns, tile.lanes), operands);
    }
  }
  const double unevenness =
      (height % tile.rows == 0 ? 1 : 1.03) * (width % tile.width() == 0 ? 1 : 1.1);
  return cycles * unevenness / static_cast<double>(width) / static_cast<double>(height);
}

}  // namespace

std::vector<Expr> loads_of_terms(const Definition& reduction) {
  std::vector<Expr> loads = loads_in(reduction.value);
  for (Expr& load : loads) {
    load = transform(load, [&](Expr e) {
      if (e.op() != Op::Add) return e;
      const auto term = std::ranges::find(reduction.reduction_axes, e[1], &Axis::var);
      return term != reduction.reduction_axes.end() && term->extent == 1 ? e[0] : e;
    });
  }
  return loads;
}

Shape likely_extents(std::span<const Axis> axes, bool first_is_batch) {
  Shape extents;
  for (const Axis& axis : axes) {
    const bool is_batch = first_is_batch && extents.empty() && axes.size() > 2;
    extents.push_back(axis.open ? std::min(axis.extent, is_batch ? 1 : usual_open_extent)
                                : axis.extent);
  }
  return extents;
}

RegisterTile best_tile_along(const IndexedProgram& program, const Stage& stage, const Shape& box,
                             size_t lane_axis, const CpuModel& cpu) {
  std::vector<Axis> axes = stage.definition.axes;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (box[axis] != axes[axis].extent) axes[axis] = {axes[axis].var, box[axis]};
  }
  const Axis& along = axes[lane_axis];
  RegisterTile tile{
      .lane_axis = lane_axis,
      .lanes = std::min<int64_t>(cpu.lanes(stage.definition.value.type()), along.extent)};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axis != lane_axis && axes[axis].extent > 1) tile.row_axis = axis;
  }

  tile.dot = dot_product_for(stage.definition, lane_axis, tile.lanes);
  const auto terms_a_step = static_cast<double>(tile.dot ? tile.dot->terms() : 1);

  std::vector<TileOperand> operands;
  for (const Expr load : loads_of_terms(stage.definition)) {
    const auto stride = stride_along(program, stage, load, along);
    const auto dimension = packable_dimension(program, stage, load, along.var);
    const bool is_contiguous = stride == 0 || stride == 1;
    // Contiguous rows that lie far apart are packed too, so that a tile's operand is one stream.
    const bool packs = dimension && (!is_contiguous || tile.dot || along.extent > 4 * tile.lanes);
    if (packs) tile.packed.emplace_back(load.tensor(), *dimension);
    const double cost = packs || is_contiguous                     ? 1
                        : is_shared_by_neighbours(load, along.var) ? 1.25
                        : stride && std::abs(*stride) <= 4 ? 3
                                                           : static_cast<double>(tile.lanes);
    operands.push_back({.varies_in_lanes = stride != 0,
                        .varies_in_rows = tile.row_axis && contains(load, axes[*tile.row_axis].var),
                        .leaps = stride == 0 && leaps_between_terms(program, stage, load, cpu),
                        .cost = cost});
  }

  // Lanes that lie apart in the result are stored one by one.
  const bool is_turned = std::ranges::any_of(std::span(axes).subspan(lane_axis + 1),
                                             [](const Axis& axis) { return axis.extent > 1; });
  const int64_t terms = element_count(extents_of(stage.definition.reduction_axes));
  const double storing = is_turned ? 1 / static_cast<double>(std::max<int64_t>(terms, 1)) : 0;

  // The last tile of a last box, where neither is whole, would keep its guards.
  const auto has_two_edges = [&](size_t axis, int64_t size) {
    const Axis& whole = stage.definition.axes[axis];
    return box[axis] < whole.extent && box[axis] % size != 0 &&
           (whole.open || whole.extent % box[axis] != 0);
  };

  std::optional<RegisterTile> best;
  const int64_t most_rows = std::min(tile.row_axis ? axes[*tile.row_axis].extent : 1, tallest_tile);
  for (tile.vectors = 1; tile.vectors <= 8 && tile.width() - tile.lanes < along.extent;
       ++tile.vectors) {
    // The accumulators, one row of the vector operand, and a broadcast must all fit. With none to
    // spare, an epilogue's constants push accumulators out.
    for (tile.rows = 1;
         tile.rows <= most_rows && (tile.rows + 1) * tile.vectors < cpu.vector_registers * 15 / 16;
         ++tile.rows) {
      tile.cost = (cost_of(tile, operands, axes) / terms_a_step) + storing;
      if (has_two_edges(lane_axis, tile.width()) ||
          (tile.row_axis && has_two_edges(*tile.row_axis, tile.rows)))
        tile.cost *= 1.25;
      if (!best || tile.cost < best->cost) best = tile;
    }
  }
  return *best;
}

std::optional<RegisterTile> best_tile(const IndexedProgram& program, const Stage& stage,
                                      const Shape& box, const CpuModel& cpu) {
  std::optional<RegisterTile> best;
  for (size_t axis = stage.definition.axes.size(); axis-- > 0;) {
    if (box[axis] < 2) continue;
    RegisterTile tile = best_tile_along(program, stage, box, axis, cpu);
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

bool reuses_both_operands(const Definition& reduction) {
  return std::ranges::count_if(loads_in(reduction.value), [&](Expr load) {
           return contains(load, reduction.reduction_axes.back().var) &&
                  std::ranges::any_of(reduction.axes, [&](const Axis& axis) {
                    return axis.extent > 1 && !contains(load, axis.var);
                  });
         }) > 1;
}

double panel_bytes(const Definition& definition, int64_t width) {
  int bytes = size_of(definition.value.type());
  for (const Expr load : loads_in(definition.value)) bytes = std::min(bytes, size_of(load.type()));
  return static_cast<double>(element_count(extents_of(definition.reduction_axes))) *
         static_cast<double>(width * bytes);
}

size_t axes_in_a_run(const IndexedProgram& program, const Stage& stage,
                     std::span<const Axis> axes) {
  const auto is_run = [&](std::span<const Axis> last) {
    const auto has_one = [&](Expr e) {
      return std::ranges::any_of(last, [&](const Axis& axis) { return contains(e, axis.var); });
    };
    // What is left once the loads that run along them are taken out must not depend on them.
    Substitution running;
    for (const Expr load : loads_in(stage.definition.value)) {
      const Buffer& buffer = program.buffer(load.tensor());
      const auto indices = load.operands();
      if (indices.size() < last.size()) continue;
      // The run may start anywhere along its first axis, as in a slice.
      const Expr first = indices[indices.size() - last.size()];
      const std::span<const Axis> whole = last.subspan(1);
      if ((first == last[0].var ||
           (first.op() == Op::Add && first[0] == last[0].var && first[1].is_const())) &&
          std::ranges::equal(indices.last(whole.size()), variables_of(whole)) &&
          std::ranges::equal(std::span(buffer.shape).last(whole.size()), extents_of(whole)) &&
          std::ranges::none_of(indices.first(indices.size() - last.size()), has_one))
        running.emplace(load, load.arena().number(load.type(), 0));
    }
    return !last[0].open && !has_one(substitute(stage.definition.value, running));
  };
  size_t count = std::min<size_t>(axes.size(), 1);
  while (count < axes.size() && !axes.back().open && is_run(axes.last(count + 1))) ++count;
  return count;
}

bool runs_along(const IndexedProgram& program, const Stage& stage, const Axis& axis) {
  return std::ranges::all_of(loads_in(stage.definition.value), [&](Expr load) {
    const auto stride = stride_along(program, stage, load, axis);
    return stride == 0 || stride == 1;
  });
}

}  // namespace tilesmith
