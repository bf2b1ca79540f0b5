// Operators that keep the elements that data marks. A running count gives each its place:
//
// let Before[t<10]: i64 = scan(t; select(t > 0, Before[t - 1] + i64(Flags[t - 1]), 0))
// let Offsets[i<count]: i64 = maximum(r<9; select(Flags[r] and i64(i) == Before[r], i64(r), ...))
//
// `count` is the last element of `Before`.

#include "onnx/operators/selection.h"

#include <array>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

Outputs non_zero(NodeContext& node) {
  const Value x = node.input(0);
  const Value offsets = true_offsets(node, x);
  return {node.compute({std::ssize(x.shape), offsets.shape[0]}, [&](Indices i) {
    const std::vector<Expr> indices = indices_at(offsets[i.subspan(1)], x.shape);
    Expr index = indices.empty() ? i[0] : indices.back();
    for (int64_t axis = std::ssize(indices) - 2; axis >= 0; --axis)
      index = select(eq(i[0], axis), indices[axis], index);
    return cast(Type::I64, index);
  })};
}

Outputs compress(NodeContext& node) {
  const Value given = node.input(0);
  const Value condition = node.input(1, Domain::Bool);
  require_exact_rank(condition, "condition", 1);
  const std::optional<int64_t> named = node.attribute<int64_t>("axis");
  const Value x = named ? given : reshaped(node, given, {element_count(given.shape)});
  const size_t axis = axis_in(named.value_or(0), x.rank());
  const Value offsets = true_offsets(node, condition);
  // A longer condition is fine for an empty axis, as long as it picks nothing.
  if (x.shape[axis] == 0 && equate(offsets.shape[0], 0)) return {x};
  if (!is_at_most(condition.shape[0], x.shape[axis])) {
    return {node.apply("Gather", {x, offsets}, {{"axis", static_cast<int64_t>(axis)}})};
  }
  Extents shape = x.shape;
  shape[axis] = offsets.shape[0];
  return {node.compute(shape, [&](Indices i) {
    return x[with_index(i, axis, clamped_index(offsets[i.subspan(axis, 1)], x.shape[axis]))];
  })};
}

constexpr auto selection_family = std::to_array<OnnxOperator>({
    {"Compress", compress},
    {"NonZero", non_zero},
});

}  // namespace

Value true_places(NodeContext& node, const Extents& shape,
                  const std::function<Expr(Indices)>& flag) {
  const size_t last = shape.size() - 1;
  const Extent& length = shape[last];
  const Extents rows = slice_of(shape, 0, last);
  const Value before =
      node.scan(Type::I64, joined(rows, {length + 1}), last, [&](const Value& self, Indices i) {
        const std::vector<Expr> earlier = with_index(i, last, i[last] - 1);
        return select(gt(i[last], 0), self[earlier] + cast(Type::I64, flag(earlier)), 0);
      });
  const auto total = [&](Indices row) {
    return before[joined(slice_of(row, 0), {length.length(node.arena())})];
  };
  const Expr most = rows.empty()
                        ? total({})
                        : max(node.reduce({}, Reducer::Maximum, rows,
                                          [&](Indices, Indices r) { return total(r); })[{}],
                              0);
  const Extents places = joined(rows, {node.extent_of(most, length)});
  // Neighbours mostly go to the same place, and would wait for each other. So the quarters of a row
  // take turns. An element that comes twice does no harm.
  const Extent quarter = ceil_div(length, 4);
  return node.reduce(places, Reducer::Maximum, {quarter, 4}, [&](Indices i, Indices r) {
    const std::vector<Expr> source =
        with_index(i, last, clamped_index(r[1] * quarter + r[0], length));
    return select(both(flag(source), eq(cast(Type::I64, i[last]), before[source])),
                  cast(Type::I64, source[last]),
                  identity_of(node.arena(), Reducer::Maximum, Type::I64));
  });
}

Value true_offsets(NodeContext& node, const Value& flags) {
  const Extent length = element_count(flags.shape);
  if (length == 0) return node.builder().constant(Array(Type::I64, {0}));
  return true_places(node, {length}, [&](Indices i) {
    return as_type(Type::Bool, flags[unflattened(i[0], flags.shape)]);
  });
}

std::vector<Expr> indices_at(Expr offset, const Extents& shape) {
  return unflattened(clamped_index(offset, element_count(shape)), shape);
}

std::span<const OnnxOperator> selection_operators() {
  return selection_family;
}

}  // namespace tilesmith
