// let Pad[n<1, c<8, x<9]: f32 = select(x >= 1, X[n, c, x - 1], -inf)
// output Y[n<1, c<8, x<4]: f32 = maximum(r<3; Pad[n, c, x * 2 + r])

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/scaling.h"
#include "onnx/operators/window.h"

namespace tilesmith {
namespace {

struct Pooled {
  Extents kernel;
  Window window;
  Value source;  ///< With its padding.
  Value result;
};

Pooled pool(NodeContext& node, const Value& x, Reducer reducer) {
  const Extents kernel =
      as_extents(required(node.attribute<Integers>("kernel_shape"), "kernel_shape"));
  const Window window = read_window(node, x, fixed(kernel), node.flag("ceil_mode"));
  const Value source = padded(node, x, window, identity_of(node.arena(), reducer, x.type));
  const Extents shape = joined(slice_of(x.shape, 0, 2), output_extents(window));
  return {kernel, window, source, node.reduce(shape, reducer, kernel, [&](Indices i, Indices r) {
            return source[joined({i[0], i[1]}, window_positions(window, i.subspan(2), r))];
          })};
}

/// The offset in `x` of the first cell that holds each maximum. -1 for a window of padding alone.
Value offsets_of_maxima(NodeContext& node, const Value& x, const Pooled& pooled, bool by_columns) {
  const auto& [kernel, window, source, peak] = pooled;
  Arena& arena = node.arena();
  const Extents plane = slice_of(x.shape, 2);
  const Extent cells = element_count(plane);
  const Value first = node.reduce(peak.shape, Reducer::Minimum, kernel, [&](Indices i, Indices r) {
    std::vector<Expr> positions = window_positions(window, i.subspan(2), r);
    const Expr cell = source[joined({i[0], i[1]}, positions)];
    const Expr wins =
        both(is_within(window, positions, false), either(eq(cell, peak[i]), ne(cell, cell)));
    for (size_t d = 0; d < window.size(); ++d) positions[d] = plus(positions[d], -window[d].before);
    return select(wins, cast(Type::I64, flattened(arena, positions, plane)),
                  cells.beside(arena.integer(Type::I64, 0)));
  });
  return node.compute(peak.shape, [&](Indices i) {
    Expr offset = first[i];
    if (by_columns && cells != 0) {
      std::vector<Expr> place = unflattened(cast(Type::Index, min(max(offset, 0), cells)), plane);
      std::ranges::reverse(place);
      offset = cast(Type::I64, flattened(arena, place, Extents(plane.rbegin(), plane.rend())));
    }
    const Expr start = times(flattened(arena, i, slice_of(x.shape, 0, 2)), cells);
    return select(lt(first[i], cells), cast(Type::I64, start) + offset, -1);
  });
}

Outputs max_pool(NodeContext& node) {
  const Value x = node.input(0, Domain::Number);
  const bool by_columns = node.flag("storage_order");
  const Pooled pooled = pool(node, x, Reducer::Maximum);
  if (!node.has_output(1)) return {pooled.result};
  return {pooled.result, offsets_of_maxima(node, x, pooled, by_columns)};
}

Outputs average_pool(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const bool count_padding = node.flag("count_include_pad");
  const auto [kernel, window, source, sum] = pool(node, x, Reducer::Sum);
  // It reads no tensor, so it is folded.
  const Value count =
      node.reduce(output_extents(window), Reducer::Sum, kernel, [&](Indices i, Indices r) {
        return cast(x.type, is_within(window, window_positions(window, i, r), count_padding));
      });
  return {
      node.compute(sum.shape, [&](Indices i) { return quotient(sum[i], count[i.subspan(2)]); })};
}

Outputs lp_pool(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const auto p = static_cast<double>(node.integer("p", 2));
  if (p < 1) throw InputError(fmt::format("`p` is {}, which is not positive", p));
  const Value sizes = node.compute(x.shape, [&](Indices i) { return make(Op::Abs, {x[i]}); });
  if (p == 1) return {pool(node, sizes, Reducer::Sum).result};

  const auto [kernel, window, source, peak] = pool(node, sizes, Reducer::Maximum);
  const auto sum_of = [&](const std::function<Expr(Indices, Expr)>& scaled) {
    return node.reduce(peak.shape, Reducer::Sum, kernel, [&](Indices i, Indices r) {
      const Expr cell = source[joined({i[0], i[1]}, window_positions(window, i.subspan(2), r))];
      return raised(scaled(i, select(lt(cell, 0), literal_like(cell, 0), cell)), p);
    });
  };
  if (p == 2) {
    const Value scale = node.compute(
        peak.shape, [&](Indices i) { return scale_for_squares(peak[i], Scaling::BothWays); });
    const Value sum = sum_of([&](Indices i, Expr cell) { return cell * scale[i]; });
    return {node.compute(sum.shape,
                         [&](Indices i) { return quotient(make(Op::Sqrt, {sum[i]}), scale[i]); })};
  }
  // In units of each window's largest cell, no power leaves the range of the type.
  const Value unit = node.compute(peak.shape, [&](Indices i) {
    return select(both(gt(peak[i], 0), lt(peak[i], literal_like(peak[i], HUGE_VAL))), peak[i], 1);
  });
  const Value sum = sum_of([&](Indices i, Expr cell) { return quotient(cell, unit[i]); });
  return {node.compute(sum.shape, [&](Indices i) { return raised(sum[i], 1 / p) * unit[i]; })};
}

using enum OnnxOperator::Halves;

constexpr auto pooling_family = std::to_array<OnnxOperator>({
    {"AveragePool", average_pool, InF32},
    {"LpPool", lp_pool, InF32},
    {"MaxPool", max_pool},
});

}  // namespace

std::span<const OnnxOperator> pooling_operators() {
  return pooling_family;
}

}  // namespace tilesmith
