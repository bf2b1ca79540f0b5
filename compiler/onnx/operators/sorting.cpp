// `TopK`, by a merge sort that is one scan, and so takes n log n steps at any length.
//
// The scan holds the list once for each level. Level l has sorted runs of 2^l items, each merged
// from two runs of the level before:
//
//   level 0    5 | 2 | 7 | 3      An item is a position in the row. Their keys are shown here.
//   level 1    5   2 | 7   3
//   level 2    7   5   3   2
//
// A step takes the better of the two runs' next items. It finds them since each step also notes,
// in its high bits, how many items the left run has given.
//
// Where few elements are wanted, most need no sorting. The row is cut into blocks, and these are
// ranked by their best elements, in the same way. An element outside the first k blocks has k
// better ones, so only those blocks are sorted.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

constexpr int64_t item_bits = 32;

/// Longer blocks would leave more to sort than they save.
constexpr int64_t longest_block = 32;
constexpr int64_t shortest_block = 4;

std::vector<Expr> in_row(Indices i, Expr position) {
  return with_index(i, i.size() - 1, position);
}

Extents rows_of(const Value& value, const Extent& length) {
  return joined(slice_of(value.shape, 0, value.rank() - 1), {length});
}

struct Order {
  Value keys;
  bool largest;

  /// Whether the item `a` of the row of `i` comes before the item `b`.
  Expr precedes(Indices i, Expr a, Expr b) const {
    const auto key = [&](Expr item) {
      return keys[in_row(i, clamped_index(item, keys.shape.back()))];
    };
    const Expr high = key(largest ? a : b);
    const Expr low = key(largest ? b : a);
    if (!is_float(keys.type)) return select(eq(high, low), lt(a, b), gt(high, low));
    const Expr is_unordered = either(ne(high, high), ne(low, low));
    const Expr by_nan = select(eq(ne(high, high), ne(low, low)), lt(a, b), ne(high, high));
    return select(is_unordered, by_nan, select(eq(high, low), lt(a, b), gt(high, low)));
  }
};

/// The first `count` of the `length` items of each row, in order.
Value merge_sorted(NodeContext& node, const Order& order, const Extent& length, const Extent& count,
                   const std::function<Expr(Indices)>& item) {
  const auto levels = static_cast<int64_t>(
      std::bit_width(static_cast<uint64_t>(std::max<int64_t>(length.most(), 1) - 1)));
  const Expr one = node.arena().integer(Type::I64, 1);
  const auto item_in = [](Expr state) {
    return binary(Op::BitAnd, state, (int64_t{1} << item_bits) - 1);
  };
  const auto step = [&](const Value& self, Indices i) {
    const Expr now = i.back();
    const auto state_at = [&](Expr earlier) {
      return self[in_row(i, min(max(as_type(Type::Index, earlier), 0), now - 1))];
    };
    const Expr position = cast(Type::I64, floormod(now, length));
    const Expr width = binary(Op::Shl, one, cast(Type::I64, floordiv(now, length)) - 1);
    const Expr done = binary(Op::BitAnd, position, width * 2 - 1);
    const Expr from_left = select(gt(done, 0), binary(Op::Shr, state_at(now - 1), item_bits), 0);
    const Expr below = cast(Type::I64, now) - length;
    const Expr left = item_in(state_at(below - done + from_left));
    const Expr right = item_in(state_at(below + width - from_left));
    const Expr has_right =
        both(lt(done - from_left, width), lt(position + width - from_left, length));
    const Expr takes_left =
        select(has_right, both(lt(from_left, width), order.precedes(i, left, right)), 1);
    const Expr merged = binary(Op::Shl, from_left, item_bits) +
                        select(takes_left, left + (int64_t{1} << item_bits), right);
    // Nothing reads a run beyond its first `count` items.
    return select(both(gt(now, 0), ge(now, length)), select(lt(done, count), merged, 0),
                  item(in_row(i, floormod(now, length))));
  };
  const Value states =
      node.scan(Type::I64, rows_of(order.keys, length * (levels + 1)), order.keys.rank() - 1, step);
  return node.compute(rows_of(order.keys, count), [&](Indices i) {
    return item_in(states[in_row(i, i.back() + (length * levels))]);
  });
}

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
  // Both sorts then have about as many items.
  const int64_t block =
      std::min(static_cast<int64_t>(std::sqrt(length.most() / std::max<int64_t>(count.most(), 1))),
               longest_block);
  if (block < shortest_block)
    return merge_sorted(node, given, length, count,
                        [](Indices i) { return cast(Type::I64, i.back()); });
  const Extent blocks = ceil_div(length, block);
  const Order order = padded(node, given, blocks * block);
  const Extent chosen = min(count, blocks);
  const Value leading =
      ranked(node, {best_in_blocks(node, order, blocks, block), order.largest}, chosen);
  return merge_sorted(node, order, chosen * block, count, [&](Indices i) {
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
  if (length.most() > int64_t{1} << (item_bits - 1))
    throw InputError(fmt::format("the rows of {} are too long to sort", to_string(keys)));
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
