// let Sum[n<1, c<8, y<1, x<1]: f32 = sum(r<7, s<7; X[n, c, r, s])
// output Y[n<1, c<8, y<1, x<1]: f32 = Sum[n, c, y, x] / 49.0

#include "graph/operators/reduction.h"

#include "graph/operators.h"
#include "graph/operators/indexing.h"

namespace tilesmith {
namespace {

struct Reduction {
  Value x;
  std::vector<bool> reduced;
  bool keep;
};

/// `moved` is the opset in which the axes became an input.
Reduction listed_axes(NodeContext& node, Domain domain, int64_t moved) {
  const Value x = node.input(0, domain);
  const Integers axes = node.integers_of("axes", moved, 1).value_or(Integers());
  const bool none_means_none = node.flag("noop_with_empty_axes");
  std::vector<bool> reduced = axes_in(axes, x.rank());
  if (axes.empty() && !none_means_none) reduced.flip();
  return {x, reduced, node.flag("keepdims", true)};
}

Reduction spatial_axes(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  require_rank(x, 2);
  std::vector<bool> reduced(x.rank(), true);
  reduced[0] = reduced[1] = false;
  return {x, reduced, true};
}

Outputs apply(NodeContext& node, Reducer reducer, const Reduction& reduction) {
  return {reduce_axes(node, reduction.x, reducer, reduction.reduced, reduction.keep)};
}

Outputs mean(NodeContext& node, const Reduction& reduction) {
  const Value sum = apply(node, Reducer::Sum, reduction).front();
  int64_t count = 1;
  for (size_t axis = 0; axis < reduction.x.rank(); ++axis) {
    if (reduction.reduced[axis]) count *= reduction.x.shape[axis];
  }
  return {node.compute(sum.shape, [&](Indices i) { return quotient(sum[i], count); })};
}

template <Reducer reducer, Domain domain, int64_t moved>
Outputs reduce_listed(NodeContext& node) {
  return apply(node, reducer, listed_axes(node, domain, moved));
}

Outputs reduce_mean(NodeContext& node) {
  return mean(node, listed_axes(node, Domain::Number, 18));
}

Outputs global_average_pool(NodeContext& node) {
  return mean(node, spatial_axes(node));
}

Outputs global_max_pool(NodeContext& node) {
  return apply(node, Reducer::Maximum, spatial_axes(node));
}

using enum OnnxOperator::Halves;

constexpr auto family = std::to_array<OnnxOperator>({
    {"GlobalAveragePool", global_average_pool, InF32},
    {"GlobalMaxPool", global_max_pool},
    {"ReduceMax", reduce_listed<Reducer::Maximum, Domain::Any, 18>},
    {"ReduceMean", reduce_mean, InF32},
    {"ReduceMin", reduce_listed<Reducer::Minimum, Domain::Any, 18>},
    {"ReduceProd", reduce_listed<Reducer::Prod, Domain::Number, 18>, InF32},
    {"ReduceSum", reduce_listed<Reducer::Sum, Domain::Number, 13>, InF32},
});

}  // namespace

Value reduce_axes(NodeContext& node, const Value& x, Reducer reducer,
                  const std::vector<bool>& reduced, bool keep) {
  Shape shape;
  Shape over;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    (reduced[axis] ? over : shape).push_back(x.shape[axis]);
    if (reduced[axis] && keep) shape.push_back(1);
  }
  return node.reduce(shape, reducer, over, [&](Indices i, Indices r) {
    std::vector<Expr> source(x.rank());
    size_t taken = 0;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      source[axis] = reduced[axis] ? r[taken++] : i[keep ? axis : axis - taken];
    }
    return x[source];
  });
}

std::span<const OnnxOperator> reduction_operators() {
  return family;
}

}  // namespace tilesmith
