// Operators that pick, repeat and reorder elements, and compute nothing.
//
// output Y[i<5]: f32 = select(i < 2, A[i], B[i - 2])

#include <fmt/format.h>

#include <algorithm>

#include "graph/operators.h"
#include "graph/operators/indexing.h"

namespace tilesmith {
namespace {

Outputs expand(NodeContext& node) {
  const Value x = node.input(0);
  const Shape shape = broadcast_shape(x.shape, node.integers_of(1));
  if (shape == x.shape) return {x};
  return {node.compute(shape, [&](Indices i) { return broadcast(x, shape, i); })};
}

Outputs transpose(NodeContext& node) {
  const Value x = node.input(0);
  Integers reversed;
  for (int64_t axis = std::ssize(x.shape); axis-- > 0;) reversed.push_back(axis);
  const Integers order = node.attribute<Integers>("perm").value_or(reversed);
  if (!std::ranges::is_permutation(order, reversed)) {
    throw InputError(fmt::format("`perm` [{}] is not an order of the axes of {}",
                                 fmt::join(order, ", "), to_string(x)));
  }
  Shape shape;
  for (const int64_t axis : order) shape.push_back(x.shape[axis]);
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> source(x.rank());
    for (size_t axis = 0; axis < x.rank(); ++axis) source[order[axis]] = i[axis];
    return x[source];
  })};
}

/// An input of `Concat`, and where it starts.
struct Piece {
  Value value;
  int64_t start;
};

/// By bisection.
Expr piece_at(std::span<const Piece> pieces, size_t axis, Indices indices) {
  if (pieces.size() == 1) {
    std::vector<Expr> source = slice_of(indices, 0);
    source[axis] = plus(source[axis], -pieces[0].start);
    return pieces[0].value[source];
  }
  const size_t half = pieces.size() / 2;
  return select(lt(indices[axis], pieces[half].start), piece_at(pieces.first(half), axis, indices),
                piece_at(pieces.subspan(half), axis, indices));
}

Outputs concat(NodeContext& node) {
  const Value first = node.input(0);
  const size_t axis = axis_in(required(node.attribute<int64_t>("axis"), "axis"), first.rank());
  Shape shape = first.shape;
  shape[axis] = 0;
  std::vector<Piece> pieces;
  for (size_t place = 0; place < node.input_count(); ++place) {
    const Value value = node.input_like(place, 0);
    Shape fitting = first.shape;
    if (value.rank() == first.rank()) fitting[axis] = value.shape[axis];
    if (value.shape != fitting) {
      throw InputError(fmt::format("{} and {} cannot be joined along axis {}", to_string(first),
                                   to_string(value), axis));
    }
    if (value.shape[axis] > 0) pieces.push_back({value, shape[axis]});
    shape[axis] += value.shape[axis];
    element_count(shape);
  }
  if (pieces.size() < 2) return {pieces.empty() ? first : pieces[0].value};
  return {node.compute(shape, [&](Indices i) { return piece_at(pieces, axis, i); })};
}

Outputs gather(NodeContext& node) {
  const Value x = node.input(0);
  const Value picks = node.input(1, Domain::Integer);
  const size_t axis = axis_in(node.integer("axis", 0), x.rank());
  const int64_t extent = x.shape[axis];
  const Shape shape =
      joined(joined(slice_of(x.shape, 0, axis), picks.shape), slice_of(x.shape, axis + 1));
  if (extent == 0 && element_count(shape) > 0) {
    throw InputError(fmt::format("axis {} of {} has nothing to gather", axis, to_string(x)));
  }
  return {node.compute(shape, [&](Indices i) {
    // A negative index wraps once, and then any index is clamped: data cannot cause a stray read.
    const Expr pick = cast(Type::Index, picks[i.subspan(axis, picks.rank())]);
    const Expr safe = floormod(min(max(pick, -extent), extent - 1), extent);
    return x[joined(joined(slice_of(i, 0, axis), {safe}), slice_of(i, axis + picks.rank()))];
  })};
}

struct Stride {
  int64_t start;
  int64_t step;
  int64_t count;
};

Stride clamp_slice(int64_t start, int64_t end, int64_t step, int64_t extent) {
  if (step == 0) throw InputError("a step is 0");
  if (extent == 0) return {0, 1, 0};
  // Any longer step picks the same one element.
  step = std::clamp(step, -extent, extent);
  const auto clamped = [&](int64_t position, int64_t least) {
    return std::clamp(position < 0 ? position + extent : position, least,
                      step > 0 ? extent : extent - 1);
  };
  start = clamped(start, 0);
  const int64_t distance = step > 0 ? clamped(end, 0) - start : start - clamped(end, -1);
  return {start, step, distance > 0 ? ((distance - 1) / std::abs(step)) + 1 : 0};
}

Outputs slice(NodeContext& node) {
  const Value x = node.input(0);
  const Integers starts = required(node.integers_of("starts", 10, 1), "starts");
  const Integers ends = required(node.integers_of("ends", 10, 2), "ends");
  Integers leading;
  while (leading.size() < starts.size()) leading.push_back(std::ssize(leading));
  const Integers axes = node.integers_of("axes", 10, 3).value_or(leading);
  const Integers steps = node.has_input(4) ? node.integers_of(4) : Integers(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    throw InputError("`starts`, `ends`, `axes` and `steps` differ in length");
  }
  axes_in(axes, x.rank());

  Shape shape = x.shape;
  std::map<size_t, Stride> strides;
  for (size_t k = 0; k < axes.size(); ++k) {
    const size_t axis = axis_in(axes[k], x.rank());
    strides[axis] = clamp_slice(starts[k], ends[k], steps[k], x.shape[axis]);
    shape[axis] = strides[axis].count;
  }
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> source = slice_of(i, 0);
    for (const auto& [axis, stride] : strides) {
      source[axis] = plus(times(i[axis], stride.step), stride.start);
    }
    return x[source];
  })};
}

constexpr auto family = std::to_array<OnnxOperator>({
    {"Concat", concat},
    {"Expand", expand},
    {"Gather", gather},
    {"Slice", slice},
    {"Transpose", transpose},
});

}  // namespace

std::span<const OnnxOperator> movement_operators() {
  return family;
}

}  // namespace tilesmith
