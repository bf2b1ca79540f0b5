// Operators that keep the elements in their order.
//
// output Y[n<2, k<12]: f32 = X[n, k // 4, k % 4]

#include "onnx/operators/reshape.h"

#include <fmt/format.h>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// Where the element at `indices` of the shape `to` is in the shape `from`. The axes fall into the
/// shortest runs that hold as many elements on both sides, and only a run needs division.
std::vector<Expr> source_indices(Arena& arena, const Shape& from, const Shape& to,
                                 Indices indices) {
  std::vector<Expr> source;
  for (size_t end_to = 0; source.size() < from.size();) {
    const size_t begin_to = end_to;
    size_t end_from = source.size();
    int64_t held = from[end_from++];
    for (int64_t covered = 1; held != covered;) {
      if (held < covered) {
        held *= from[end_from++];
      } else {
        covered *= to[end_to++];
      }
    }
    const Expr offset = flattened(arena, indices.subspan(begin_to), slice_of(to, begin_to, end_to));
    source = joined(source, unflattened(offset, slice_of(from, source.size(), end_from)));
  }
  return source;
}

Outputs identity(NodeContext& node) {
  return {node.input(0)};
}

Outputs reshape(NodeContext& node) {
  const Value x = node.input(0);
  const Shape asked = required(node.integers_of("shape", 5, 1), "shape");
  const bool zero_copies = !node.flag("allowzero");
  const auto misfit = [&] {
    return InputError(
        fmt::format("{} cannot take the shape [{}]", to_string(x), fmt::join(asked, ", ")));
  };

  Shape shape = asked;
  std::optional<size_t> inferred;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && zero_copies) {
      if (axis >= x.rank()) throw misfit();
      shape[axis] = x.shape[axis];
    } else if (shape[axis] < 0) {
      if (shape[axis] != -1 || inferred) throw misfit();
      inferred = axis;
      shape[axis] = 1;
    }
  }
  if (inferred) {
    const int64_t others = element_count(shape);
    if (others == 0) throw misfit();
    shape[*inferred] = element_count(x.shape) / others;
  }
  if (element_count(shape) != element_count(x.shape)) throw misfit();
  return {reshaped(node, x, shape)};
}

Outputs flatten(NodeContext& node) {
  const Value x = node.input(0);
  const int64_t axis = node.integer("axis", 1);
  const size_t split = axis == std::ssize(x.shape) ? x.rank() : axis_in(axis, x.rank());
  const int64_t rows = element_count(slice_of(x.shape, 0, split));
  return {reshaped(node, x, {rows, element_count(slice_of(x.shape, split))})};
}

Outputs squeeze(NodeContext& node) {
  const Value x = node.input(0);
  const std::optional<Integers> axes = node.integers_of("axes", 13, 1);
  const std::vector<bool> named = axes_in(axes.value_or(Integers()), x.rank());
  Shape shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (named[axis] && x.shape[axis] != 1) {
      throw InputError(fmt::format("axis {} of {} does not have the extent 1", axis, to_string(x)));
    }
    if (axes ? !named[axis] : x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  return {reshaped(node, x, shape)};
}

Outputs unsqueeze(NodeContext& node) {
  const Value x = node.input(0);
  const Integers axes = required(node.integers_of("axes", 13, 1), "axes");
  Shape shape;
  auto extent = x.shape.begin();
  for (const bool is_new : axes_in(axes, x.rank() + axes.size())) {
    shape.push_back(is_new ? 1 : *extent++);
  }
  return {reshaped(node, x, shape)};
}

constexpr auto reshape_family = std::to_array<OnnxOperator>({
    {"Flatten", flatten},
    {"Identity", identity},
    {"Reshape", reshape},
    {"Squeeze", squeeze},
    {"Unsqueeze", unsqueeze},
});

}  // namespace

Value reshaped(NodeContext& node, const Value& x, const Shape& shape) {
  if (shape == x.shape) return x;
  ModelBuilder& builder = node.builder();
  if (const auto values = builder.known(x)) return builder.constant(values->reshaped(shape));
  if (element_count(shape) == 0) return builder.constant(Array(x.type, shape));
  return node.compute(
      shape, [&](Indices i) { return x[source_indices(node.arena(), x.shape, shape, i)]; });
}

std::span<const OnnxOperator> reshape_operators() {
  return reshape_family;
}

}  // namespace tilesmith
