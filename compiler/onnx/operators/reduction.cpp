// let Sum[n<1, c<8, y<1, x<1]: f32 = sum(r<7, s<7; X[n, c, r, s])
// output Y[n<1, c<8, y<1, x<1]: f32 = Sum[n, c, y, x] / 49.0

#include "onnx/operators/reduction.h"

#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reshape.h"
#include "onnx/operators/scaling.h"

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
  return {x, axes_between(2, x.rank(), x.rank()), true};
}

Outputs apply(NodeContext& node, Reducer reducer, const Reduction& reduction) {
  return {reduce_axes(node, reduction.x, reducer, reduction.reduced, reduction.keep)};
}

Outputs mean(NodeContext& node, const Reduction& reduction) {
  const Value& x = reduction.x;
  const Term element = [&](Indices i) { return x[i]; };
  if (!node.is_subtracted() || !reduction.keep || !is_float(x.type))
    return {mean_of(node, x.shape, reduction.reduced, reduction.keep, element)};
  // Older exporters spell a norm out in this way.
  const CorrectedMean corrected(node, x.shape, reduction.reduced, element);
  return {node.compute(corrected.rough.shape, corrected)};
}

template <Reducer reducer, Domain domain, int64_t moved>
Outputs reduce_listed(NodeContext& node) {
  return apply(node, reducer, listed_axes(node, domain, moved));
}

Outputs reduce_mean(NodeContext& node) {
  return mean(node, listed_axes(node, Domain::Number, 18));
}

Value mapped(NodeContext& node, const Value& x, const std::function<Expr(Expr)>& function) {
  return node.compute(x.shape, [&](Indices i) { return function(x[i]); });
}

Value sum_of(NodeContext& node, const Reduction& reduction, const std::function<Expr(Expr)>& term) {
  return reduce_axes(node, mapped(node, reduction.x, term), Reducer::Sum, reduction.reduced,
                     reduction.keep);
}

Outputs reduce_l1(NodeContext& node) {
  const auto size = [](Expr x) { return make(Op::Abs, {x}); };
  return {sum_of(node, listed_axes(node, Domain::Number, 18), size)};
}

Outputs reduce_sum_square(NodeContext& node) {
  return {sum_of(node, listed_axes(node, Domain::Number, 18), [](Expr x) { return x * x; })};
}

/// For a reduction that is one of floats. Integers go there and back by way of f64.
template <Value (*reduce)(NodeContext&, const Reduction&)>
Outputs in_floats(NodeContext& node) {
  Reduction reduction = listed_axes(node, Domain::Number, 18);
  const Type type = reduction.x.type;
  if (!is_float(type)) reduction.x = node.converted(reduction.x, Type::F64);
  return {node.converted(reduce(node, reduction), type)};
}

Value l2(NodeContext& node, const Reduction& reduction) {
  const Value& x = reduction.x;
  const Value scale = scale_for_squares(node, x, reduction.reduced, Scaling::BothWays);
  const Value sum =
      reduce_axes(node, x.shape, Reducer::Sum, reduction.reduced, reduction.keep,
                  [&](Indices i) { return raised(x[i] * broadcast(scale, x.shape, i), 2); });
  const Value back = reshaped(node, scale, sum.shape);
  return node.compute(sum.shape,
                      [&](Indices i) { return quotient(make(Op::Sqrt, {sum[i]}), back[i]); });
}

Value log_sum(NodeContext& node, const Reduction& reduction) {
  return mapped(node, apply(node, Reducer::Sum, reduction).front(),
                [](Expr sum) { return make(Op::Log, {sum}); });
}

/// The largest term is taken out first, so that no power overflows.
Value log_sum_exp(NodeContext& node, const Reduction& reduction) {
  const Value& x = reduction.x;
  const Value peak = reduce_axes(node, x, Reducer::Maximum, reduction.reduced, true);
  const Value shift = mapped(node, peak, [](Expr most) {
    return select(lt(make(Op::Abs, {most}), literal_like(most, HUGE_VAL)), most, 0);
  });
  const Value power = node.compute(
      x.shape, [&](Indices i) { return make(Op::Exp, {x[i] - broadcast(shift, x.shape, i)}); });
  const Value log = log_sum(node, {power, reduction.reduced, reduction.keep});
  const Value back = reshaped(node, shift, log.shape);
  return node.compute(log.shape, [&](Indices i) { return log[i] + back[i]; });
}

template <Reducer reducer>
Outputs find_index(NodeContext& node) {
  const Value x = node.input(0, Domain::Number);
  const size_t axis = axis_in(node.integer("axis", 0), x.rank());
  const bool keep = node.flag("keepdims", true);
  const Tie tie = node.flag("select_last_index") ? Tie::Last : Tie::First;
  return {place_of_extreme(node, x, reducer, axis, keep, tie)};
}

Outputs global_average_pool(NodeContext& node) {
  return mean(node, spatial_axes(node));
}

Outputs global_max_pool(NodeContext& node) {
  return apply(node, Reducer::Maximum, spatial_axes(node));
}

using enum OnnxOperator::Halves;

constexpr auto reduction_family = std::to_array<OnnxOperator>({
    {"ArgMax", find_index<Reducer::ArgMax>},
    {"ArgMin", find_index<Reducer::ArgMin>},
    {"GlobalAveragePool", global_average_pool, InF32},
    {"GlobalMaxPool", global_max_pool},
    {"ReduceL1", reduce_l1, InF32},
    {"ReduceL2", in_floats<l2>, InF32},
    {"ReduceLogSum", in_floats<log_sum>, InF32},
    {"ReduceLogSumExp", in_floats<log_sum_exp>, InF32},
    {"ReduceMax", reduce_listed<Reducer::Maximum, Domain::Any, 18>},
    {"ReduceMean", reduce_mean, InF32},
    {"ReduceMin", reduce_listed<Reducer::Minimum, Domain::Any, 18>},
    {"ReduceProd", reduce_listed<Reducer::Prod, Domain::Number, 18>, InF32},
    {"ReduceSum", reduce_listed<Reducer::Sum, Domain::Number, 13>, InF32},
    {"ReduceSumSquare", reduce_sum_square, InF32},
});

}  // namespace

Value reduce_axes(NodeContext& node, const Value& x, Reducer reducer,
                  const std::vector<bool>& reduced, bool keep) {
  return reduce_axes(node, x.shape, reducer, reduced, keep, [&](Indices i) { return x[i]; });
}

Value reduce_axes(NodeContext& node, const Extents& shape, Reducer reducer,
                  const std::vector<bool>& reduced, bool keep, const Term& term) {
  Extents results;
  Extents over;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (reduced[axis] ? over : results).push_back(shape[axis]);
    if (reduced[axis] && keep) results.push_back(1);
  }
  return node.reduce(results, reducer, over, [&](Indices i, Indices r) {
    std::vector<Expr> source(shape.size());
    size_t taken = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      source[axis] = reduced[axis] ? r[taken++] : i[keep ? axis : axis - taken];
    }
    return term(source);
  });
}

Value place_of_extreme(NodeContext& node, const Value& x, Reducer search, size_t axis, bool keep,
                       Tie tie) {
  constexpr int64_t few_elements = 4096;
  const std::vector<bool> reduced = axes_between(axis, axis + 1, x.rank());
  if (tie == Tie::First && element_count(x.shape).most() < few_elements)
    return reduce_axes(node, x, search, reduced, keep);
  const Extent last = max(x.shape[axis] - 1, 0);
  // Two plain reductions, unlike one search, leave each lane a partial result of 32 bits.
  const Value extreme = reduce_axes(
      node, x, search == Reducer::ArgMax ? Reducer::Maximum : Reducer::Minimum, reduced, true);
  const Reducer settles = tie == Tie::First ? Reducer::Minimum : Reducer::Maximum;
  const Type type = last.most() > INT32_MAX ? Type::I64 : Type::I32;
  const Value place = reduce_axes(node, x.shape, settles, reduced, keep, [&](Indices i) {
    const Expr is_equal = eq(x[i], broadcast(extreme, x.shape, i));
    return select(is_float(x.type) ? either(is_equal, ne(x[i], x[i])) : is_equal,
                  cast(type, i[axis]), identity_of(node.arena(), settles, type));
  });
  // An empty axis gives 0.
  return mapped(node, place,
                [&](Expr found) { return min(max(as_type(Type::I64, found), 0), last); });
}

Value mean_of(NodeContext& node, const Extents& shape, const std::vector<bool>& reduced, bool keep,
              const Term& term) {
  const Value sum = reduce_axes(node, shape, Reducer::Sum, reduced, keep, term);
  Extent count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    count = count * (reduced[axis] ? shape[axis] : 1);
  return mapped(node, sum, [&](Expr total) { return quotient(total, count); });
}

CorrectedMean::CorrectedMean(NodeContext& node, const Extents& shape,
                             const std::vector<bool>& reduced, const Term& term)
    : rough(mean_of(node, shape, reduced, true, term)),
      correction(mean_of(node, shape, reduced, true,
                         [&](Indices i) { return term(i) - broadcast(rough, shape, i); })) {}

Expr CorrectedMean::operator()(Indices i) const {
  // Where the mean or a difference is infinite, there is nothing to correct.
  const Expr more = correction[i];
  return rough[i] + select(lt(make(Op::Abs, {more}), literal_like(more, HUGE_VAL)), more, 0);
}

Expr CorrectedMean::centered(Expr element, const Extents& shape, Indices i) const {
  return element - broadcast(rough, shape, i) - broadcast(correction, shape, i);
}

std::vector<bool> axes_between(size_t begin, size_t end, size_t rank) {
  std::vector<bool> chosen(rank);
  for (size_t axis = begin; axis < end; ++axis) chosen[axis] = true;
  return chosen;
}

std::span<const OnnxOperator> reduction_operators() {
  return reduction_family;
}

}  // namespace tilesmith
