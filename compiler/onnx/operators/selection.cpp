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

Value true_offsets(NodeContext& node, const Value& flags) {
  const Extent length = element_count(flags.shape);
  if (length == 0) return node.builder().constant(Array(Type::I64, {0}));
  const auto flag = [&](Expr offset) {
    return as_type(Type::Bool, flags[unflattened(offset, flags.shape)]);
  };
  const Value before = node.scan(Type::I64, {length + 1}, 0, [&](const Value& self, Indices t) {
    return select(gt(t[0], 0), self[std::array{t[0] - 1}] + cast(Type::I64, flag(t[0] - 1)), 0);
  });
  const Extent count = node.extent_of(before[std::array{length.length(node.arena())}], length);
  return node.reduce({count}, Reducer::Maximum, {length}, [&](Indices i, Indices r) {
    return select(both(flag(r[0]), eq(cast(Type::I64, i[0]), before[r])), cast(Type::I64, r[0]),
                  identity_of(node.arena(), Reducer::Maximum, Type::I64));
  });
}

std::vector<Expr> indices_at(Expr offset, const Extents& shape) {
  return unflattened(clamped_index(offset, element_count(shape)), shape);
}

std::span<const OnnxOperator> selection_operators() {
  return selection_family;
}

}  // namespace tilesmith
