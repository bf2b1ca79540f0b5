// let Pad[n<1, c<8, x<9]: f32 = select(x >= 1, X[n, c, x - 1], -inf)
// output Y[n<1, c<8, x<4]: f32 = maximum(r<3; Pad[n, c, x * 2 + r])

#include <cmath>

#include "graph/operators.h"
#include "graph/operators/indexing.h"
#include "graph/operators/window.h"

namespace tilesmith {
namespace {

struct Pooled {
  Shape kernel;
  Window window;
  Value result;
};

Pooled pool(NodeContext& node, const Value& x, Reducer reducer, Expr identity) {
  const Shape kernel = required(node.attribute<Integers>("kernel_shape"), "kernel_shape");
  const Window window = read_window(node, x, kernel, node.flag("ceil_mode"));
  const Value source = padded(node, x, window, identity);
  const Shape shape = joined(slice_of(x.shape, 0, 2), output_extents(window));
  return {kernel, window, node.reduce(shape, reducer, kernel, [&](Indices i, Indices r) {
            return source[joined({i[0], i[1]}, window_positions(window, i.subspan(2), r))];
          })};
}

Outputs max_pool(NodeContext& node) {
  const Value x = node.input(0, Domain::Number);
  node.ignore("storage_order");  // It is about the second output.
  const Expr least = is_float(x.type) ? node.arena().floating(x.type, -HUGE_VAL)
                                      : node.arena().integer(x.type, lowest(x.type));
  return {pool(node, x, Reducer::Maximum, least).result};
}

Outputs average_pool(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const bool count_padding = node.flag("count_include_pad");
  const auto [kernel, window, sum] = pool(node, x, Reducer::Sum, node.arena().number(x.type, 0));
  // It reads no tensor, so it is folded.
  const Value count =
      node.reduce(output_extents(window), Reducer::Sum, kernel, [&](Indices i, Indices r) {
        return cast(x.type, is_within(window, window_positions(window, i, r), count_padding));
      });
  return {
      node.compute(sum.shape, [&](Indices i) { return quotient(sum[i], count[i.subspan(2)]); })};
}

constexpr std::array family = {
    OnnxOperator{"AveragePool", average_pool, OnnxOperator::Halves::InF32},
    OnnxOperator{"MaxPool", max_pool},
};

}  // namespace

std::span<const OnnxOperator> pooling_operators() {
  return family;
}

}  // namespace tilesmith
