// A running sum, in blocks so that its work grows with the length and not with its square.
//
// let Total[b<4]: f32 = sum(r<32; X[b * 32 + r])
// let Before[b<4]: f32 = sum(r<4; select(r < b, Total[r], 0.0))
// let Within[i<128]: f32 = sum(r<32; select(r <= i % 32, X[i // 32 * 32 + r], 0.0))
// output Y[i<128]: f32 = Within[i] + Before[i // 32]

#include <algorithm>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t block = 32;

Value running_sum(NodeContext& node, const Value& x, size_t axis, bool exclusive, bool reverse) {
  const int64_t extent = x.shape[axis].fixed();
  const Op counts = reverse ? (exclusive ? Op::Gt : Op::Ge) : (exclusive ? Op::Lt : Op::Le);
  const auto term = [&](Indices i, Expr position, Expr is_wanted) {
    if (extent > block && extent % block != 0) is_wanted = both(is_wanted, lt(position, extent));
    return select(is_wanted, x[with_index(i, axis, position)], 0);
  };
  Value within =
      node.reduce(x.shape, Reducer::Sum, {std::min(extent, block)}, [&](Indices i, Indices r) {
        const Expr position = extent > block ? floordiv(i[axis], block) * block + r[0] : r[0];
        return term(i, position, binary(counts, position, i[axis]));
      });
  if (extent <= block) return within;

  Extents blocks = x.shape;
  blocks[axis] = ceil_div(extent, block);
  const Value totals = node.reduce(blocks, Reducer::Sum, {block}, [&](Indices i, Indices r) {
    return term(i, i[axis] * block + r[0], node.arena().boolean(true));
  });
  const Value before = running_sum(node, totals, axis, true, reverse);
  return node.compute(x.shape, [&](Indices i) {
    return within[i] + before[with_index(i, axis, floordiv(i[axis], block))];
  });
}

Outputs cumulative_sum(NodeContext& node) {
  const Value x = node.input(0, Domain::Number);
  scalar_in(node.input(1), "axis");
  const size_t axis = axis_in(node.integers_of(1)[0], x.rank());
  const bool exclusive = node.flag("exclusive");
  return {running_sum(node, x, axis, exclusive, node.flag("reverse"))};
}

using enum OnnxOperator::Halves;

constexpr auto cumulative_family = std::to_array<OnnxOperator>({
    {"CumSum", cumulative_sum, InF32},
});

}  // namespace

std::span<const OnnxOperator> cumulative_operators() {
  return cumulative_family;
}

}  // namespace tilesmith
