// let Scale[c<8]: f32 = Gamma[c] / sqrt(Variance[c] + 0.00001)
// let Shift[c<8]: f32 = Beta[c] - Mean[c] * Scale[c]
// output Y[n<1, c<8, x<5]: f32 = X[n, c, x] * Scale[c] + Shift[c]

#include <fmt/format.h>

#include "graph/operators.h"
#include "graph/operators/indexing.h"
#include "graph/operators/reduction.h"

namespace tilesmith {
namespace {

bool is_training(NodeContext& node) {
  const bool by_flag = node.opset() < 7 ? !node.flag("is_test") : node.flag("training_mode");
  return by_flag || node.has_output(1);
}

Outputs batch_normalization(NodeContext& node) {
  if (is_training(node)) throw InputError("training mode is not supported");
  if (!node.flag("spatial", true)) throw InputError("`spatial` 0 is not supported");
  node.ignore("momentum");
  const double epsilon = node.real("epsilon", 1e-5);

  const Value x = node.input(0, Domain::Float);
  require_rank(x, 1);
  const Shape channels = {x.rank() > 1 ? x.shape[1] : 1};
  const auto per_channel = [&](size_t place) {
    const Value value = node.input(place, Domain::Float);
    if (value.shape != channels) {
      throw InputError(fmt::format("input {} is {}, which does not fit the channels of {}", place,
                                   to_string(value), to_string(x)));
    }
    return node.converted(value, x.type);
  };
  const Value gamma = per_channel(1);
  const Value beta = per_channel(2);
  const Value mean = per_channel(3);
  const Value variance = per_channel(4);

  const Value scale = node.compute(channels, [&](Indices c) {
    return quotient(gamma[c], make(Op::Sqrt, {variance[c] + literal_like(variance[c], epsilon)}));
  });
  const Value shift =
      node.compute(channels, [&](Indices c) { return beta[c] - mean[c] * scale[c]; });
  return {node.compute(x.shape, [&](Indices i) {
    const std::array c = {x.rank() > 1 ? i[1] : node.arena().index(0)};
    return x[i] * scale[c] + shift[c];
  })};
}

template <bool logarithm>
Outputs softmax(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  // Before opset 13 the axes from `axis` on count as one.
  const bool flattens = node.opset() < 13;
  const size_t first = axis_in(node.integer("axis", flattens ? 1 : -1), x.rank());
  std::vector<bool> reduced(x.rank());
  for (size_t axis = first; axis < (flattens ? x.rank() : first + 1); ++axis) reduced[axis] = true;

  const Value peak = reduce_axes(node, x, Reducer::Maximum, reduced, true);
  const auto lowered = [&](Indices i) { return x[i] - broadcast(peak, x.shape, i); };
  const Value power = node.compute(x.shape, [&](Indices i) { return make(Op::Exp, {lowered(i)}); });
  const Value sum = reduce_axes(node, power, Reducer::Sum, reduced, true);
  if constexpr (logarithm) {
    const Value log = node.compute(sum.shape, [&](Indices i) { return make(Op::Log, {sum[i]}); });
    return {
        node.compute(x.shape, [&](Indices i) { return lowered(i) - broadcast(log, x.shape, i); })};
  }
  return {node.compute(x.shape,
                       [&](Indices i) { return quotient(power[i], broadcast(sum, x.shape, i)); })};
}

using enum OnnxOperator::Halves;

constexpr auto family = std::to_array<OnnxOperator>({
    {"BatchNormalization", batch_normalization, InF32},
    {"LogSoftmax", softmax<true>, InF32},
    {"Softmax", softmax<false>, InF32},
});

}  // namespace

std::span<const OnnxOperator> normalization_operators() {
  return family;
}

}  // namespace tilesmith
