// let Peak[n<2, k<1]: f32 = maximum(r<9; X[n, r])
// let Power[n<2, k<9]: f32 = exp(X[n, k] - Peak[n, 0])
// let Sum[n<2, k<1]: f32 = sum(r<9; Power[n, r])
// let Share[n<2, k<1]: f32 = 1.0 / Sum[n, k]
// output Y[n<2, k<9]: f32 = Power[n, k] * Share[n, 0]

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reduction.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

/// Where the axes that make up a row begin and end. Before opset 13 they are all from `axis` on.
std::pair<size_t, size_t> row_axes(NodeContext& node, const Value& x) {
  const bool flattens = node.opset() < 13;
  const size_t first = axis_in(node.integer("axis", flattens ? 1 : -1), x.rank());
  return {first, flattens ? x.rank() : first + 1};
}

/// The logarithm of the sum of `power`, whose largest term is 1. Terms that are far smaller would
/// vanish beside that one, so the parts that lie near 0 and near 1 are summed apart.
Value log_of_sum(NodeContext& node, const Value& power, const std::vector<bool>& reduced) {
  const auto small_part = [&](Indices i) {
    return min(power[i], literal_like(power[i], 1) - power[i]);
  };
  const auto large_part = [&](Indices i) { return max(power[i] * 2 - 1, 0); };
  const auto sum_of = [&](const auto& part) {
    return reduce_axes(node, node.compute(power.shape, part), Reducer::Sum, reduced, true);
  };
  const Value small = sum_of(small_part);
  const Value large = sum_of(large_part);
  return node.compute(small.shape,
                      [&](Indices i) { return make(Op::Log1p, {large[i] - 1 + small[i]}); });
}

template <bool logarithm>
Outputs softmax(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const auto [begin, end] = row_axes(node, x);
  const std::vector<bool> reduced = axes_between(begin, end, x.rank());
  const Value peak = reduce_axes(node, x, Reducer::Maximum, reduced, true);
  const auto lowered = [&](Indices i) { return x[i] - broadcast(peak, x.shape, i); };
  const Value power = node.compute(x.shape, [&](Indices i) { return make(Op::Exp, {lowered(i)}); });
  if constexpr (logarithm) {
    const Value log = log_of_sum(node, power, reduced);
    return {
        node.compute(x.shape, [&](Indices i) { return lowered(i) - broadcast(log, x.shape, i); })};
  }
  const Value sum = reduce_axes(node, power, Reducer::Sum, reduced, true);
  // The sum is at least 1, so its reciprocal loses nothing, and saves a division for each element.
  const Value share =
      node.compute(sum.shape, [&](Indices i) { return quotient(literal_like(sum[i], 1), sum[i]); });
  return {
      node.compute(x.shape, [&](Indices i) { return power[i] * broadcast(share, x.shape, i); })};
}

Outputs hardmax(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const auto [axis, end] = row_axes(node, x);
  const Extents row = {element_count(slice_of(x.shape, axis, end))};
  const Extents shape = joined(joined(slice_of(x.shape, 0, axis), row), slice_of(x.shape, end));
  const Value best =
      place_of_extreme(node, reshaped(node, x, shape), Reducer::ArgMax, axis, true, Tie::First);
  const Value marks = node.compute(shape, [&](Indices i) {
    return cast(x.type, eq(broadcast(best, shape, i), cast(Type::I64, i[axis])));
  });
  return {reshaped(node, marks, x.shape)};
}

using enum OnnxOperator::Halves;

constexpr auto softmax_family = std::to_array<OnnxOperator>({
    {"Hardmax", hardmax},
    {"LogSoftmax", softmax<true>, InF32},
    {"Softmax", softmax<false>, InF32},
});

}  // namespace

std::span<const OnnxOperator> softmax_operators() {
  return softmax_family;
}

}  // namespace tilesmith
