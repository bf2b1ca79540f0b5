// `TopK`, by a sorting network.
//
// Where few elements are wanted, most need no sorting. The row is cut into blocks, and these are
// ranked by their best elements, in the same way. An element outside the first k blocks has k
// better ones, so only those blocks are sorted.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/reduction.h"
#include "onnx/operators/sorting_network.h"

namespace tilesmith {
namespace {

/// Longer blocks would leave more to sort than they save.
constexpr int64_t longest_block = 32;
constexpr int64_t shortest_block = 4;

/// With keys that come last, up to this length.
Order padded(NodeContext& node, const Order& order, const Extent& length) {
  const Value& keys = order.keys;
  if (keys.shape.back() == length) return order;
  const Expr last =
      !order.largest && is_float(keys.type)
          ? node.arena().floating(keys.type, NAN)
          : identity_of(node.arena(), order.largest ? Reducer::Maximum : Reducer::Minimum,
                        keys.type);
  const auto key = [&](Indices i) {
    return select(lt(i.back(), keys.shape.back()), keys[i], last);
  };
  return {node.compute(rows_of(keys, length), key), order.largest};
}

/// The key that comes first in each block.
Value best_in_blocks(NodeContext& node, const Order& order, const Extent& blocks, int64_t block) {
  const Extents shape = rows_of(order.keys, blocks);
  const auto over_blocks = [&](Reducer reducer, Expr (*term)(Expr key)) {
    return node.reduce(shape, reducer, {block}, [&](Indices i, Indices r) {
      return term(order.keys[in_row(i, i.back() * block + r[0])]);
    });
  };
  if (order.largest || !is_float(order.keys.type))
    return over_blocks(order.largest ? Reducer::Maximum : Reducer::Minimum,
                       [](Expr key) { return key; });
  // `minimum` would pick a NaN, which comes first only where there is no number.
  const Value least = over_blocks(Reducer::Minimum, [](Expr key) {
    return select(eq(key, key), key, literal_like(key, INFINITY));
  });
  const Value has_number =
      over_blocks(Reducer::Maximum, [](Expr key) { return cast(Type::I32, eq(key, key)); });
  return node.compute(shape, [&](Indices i) {
    return select(gt(has_number[i], 0), least[i], literal_like(least[i], NAN));
  });
}

/// The positions of the first `count` elements of each row, in order. Ties keep theirs.
Value ranked(NodeContext& node, const Order& given, const Extent& count) {
  const Extent& length = given.keys.shape.back();
  // `argmin` would pick a NaN, which comes last here.
  if (count == 1 && (given.largest || !is_float(given.keys.type))) {
    return place_of_extreme(node, given.keys, given.largest ? Reducer::ArgMax : Reducer::ArgMin,
                            given.keys.rank() - 1, true, Tie::First);
  }
  // Both sorts then have about as many items.
  const int64_t block =
      std::min(static_cast<int64_t>(std::sqrt(length.most() / std::max<int64_t>(count.most(), 1))),
               longest_block);
  if (block < shortest_block)
    return sorted_items(node, given, length, count,
                        [](Indices i) { return cast(Type::I64, i.back()); });
  const Extent blocks = ceil_div(length, block);
  const Order order = padded(node, given, blocks * block);
  const Extent chosen = min(count, blocks);
  const Value leading =
      ranked(node, {best_in_blocks(node, order, blocks, block), order.largest}, chosen);
  return sorted_items(node, order, chosen * block, count, [&](Indices i) {
    return leading[in_row(i, floordiv(i.back(), block))] * block +
           cast(Type::I64, floormod(i.back(), block));
  });
}

Outputs top_k(NodeContext& node) {
  const Value x = node.input(0, Domain::Number);
  const size_t axis = axis_in(node.integer("axis", -1), x.rank());
  const Extent& length = x.shape[axis];
  const bool largest = node.opset() < 11 || node.flag("largest", true);
  if (node.opset() >= 11) node.ignore("sorted");  // Any order will do then.
  const Extent count = node.opset() < 10
                           ? required(node.attribute<int64_t>("k"), "k")
                           : node.extent_of(scalar_in(node.input(1, Domain::Integer), "K"), length);
  if (!ensure_at_most(0, count) || !ensure_at_most(count, length)) {
    throw InputError(fmt::format("axis {} of {} has no {} elements", axis, to_string(x), count));
  }

  const auto axis_last = [&](const auto& items) {
    return joined(joined(slice_of(items, 0, axis), slice_of(items, axis + 1)), {items[axis]});
  };
  const Value keys = axis + 1 == x.rank() ? x : node.compute(axis_last(x.shape), [&](Indices i) {
    return x[joined(joined(slice_of(i, 0, axis), {i.back()}), slice_of(i, axis, i.size() - 1))];
  });
  const Value positions = ranked(node, {keys, largest}, count);
  Extents shape = x.shape;
  shape[axis] = count;
  const Value indices = axis + 1 == x.rank() ? positions : node.compute(shape, [&](Indices i) {
    return positions[axis_last(i)];
  });
  const Value values = node.compute(
      shape, [&](Indices i) { return x[with_index(i, axis, clamped_index(indices[i], length))]; });
  return {values, indices};
}

constexpr auto sorting_family = std::to_array<OnnxOperator>({
    {"TopK", top_k},
});

}  // namespace

std::span<const OnnxOperator> sorting_operators() {
  return sorting_family;
}

}  // namespace tilesmith
