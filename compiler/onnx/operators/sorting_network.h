// Sorting the rows of a tensor, in lanes.
#pragma once

#include <functional>
#include <vector>

#include "onnx/operators/indexing.h"

namespace tilesmith {

/// An item is a position in a row of `keys`. A NaN is the largest key, and of two items with equal
/// keys the lower comes first.
struct Order {
  Value keys;
  bool largest;
};

inline std::vector<Expr> in_row(Indices i, Expr position) {
  return with_index(i, i.size() - 1, position);
}

inline Extents rows_of(const Value& value, const Extent& length) {
  return joined(slice_of(value.shape, 0, value.rank() - 1), {length});
}

/// The first `count` in order, of the `length` different items that `item` gives for each row.
/// Items are i64. Throws InputError if the rows are too long.
Value sorted_items(NodeContext& node, const Order& order, const Extent& length, const Extent& count,
                   const std::function<Expr(Indices)>& item);

}  // namespace tilesmith
