// Operators that keep the elements in their order.
//
// output Y[n<2, k<12]: f32 = X[n, k // 4, k % 4]

#include "onnx/operators/reshape.h"

#include <fmt/format.h>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// The lengths of the shortest runs at the fronts of two shapes that hold as many elements.
std::pair<size_t, size_t> equal_runs(const Extents& from, const Extents& to) {
  Extent held = 1;
  for (size_t end_from = 1; end_from < from.size(); ++end_from) {
    held = held * from[end_from - 1];
    Extent covered = 1;
    for (size_t end_to = 0; covered.most() <= held.most(); covered = covered * to[end_to++]) {
      if (covered == held) return {end_from, end_to};
      if (end_to == to.size()) break;
    }
  }
  return {from.size(), to.size()};
}

/// Where the element at `indices` of the shape `to` is in the shape `from`. Only the axes of one
/// run need division.
std::vector<Expr> source_indices(Arena& arena, const Extents& from, const Extents& to,
                                 Indices indices) {
  std::vector<Expr> source;
  for (size_t begin_to = 0; source.size() < from.size();) {
    const Extents rest = slice_of(from, source.size());
    const auto [taken, given] = equal_runs(rest, slice_of(to, begin_to));
    const Expr offset =
        flattened(arena, indices.subspan(begin_to), slice_of(to, begin_to, begin_to + given));
    source = joined(source, unflattened(offset, slice_of(rest, 0, taken)));
    begin_to += given;
  }
  return source;
}

Outputs identity(NodeContext& node) {
  return {node.input(0)};
}

/// The shape that a `Reshape` asks for. In an element that is data, 0 and -1 are worked out before
/// it is read back.
Extents asked_shape(NodeContext& node, const Value& x, bool zero_copies) {
  const std::vector<Expr> given = required(node.elements_of("shape", 5, 1), "shape");
  std::vector<Expr> lengths = given;
  Expr others = node.arena().integer(Type::I64, 1);
  for (size_t axis = 0; Expr& length : lengths) {
    if (zero_copies && axis < x.rank())
      length = select(eq(length, 0), x.shape[axis].beside(length), length);
    others = others * make(Op::Abs, {length});
    ++axis;
  }
  const Extent count = element_count(x.shape);
  const Expr inferred = floordiv(count.beside(others), max(others, 1));
  Extents asked;
  for (size_t axis = 0; axis < given.size(); ++axis) {
    const std::optional<Extent> known = node.builder().known_extent(given[axis]);
    const bool is_plain = known && (!known->is_open() || known->least() >= 0);
    asked.push_back(is_plain ? *known
                             : node.extent_of(select(eq(given[axis], -1), inferred, lengths[axis]),
                                              count == 0 ? std::nullopt : std::optional(count)));
    // Where it is 0 it would copy another extent, and then the elements would not fit.
    if (is_plain && zero_copies && known->is_open() &&
        (axis >= x.rank() || x.shape[axis] % *known != 0))
      ensure_at_most(1, *known);
  }
  return asked;
}

Outputs reshape(NodeContext& node) {
  const Value x = node.input(0);
  const bool zero_copies = !node.flag("allowzero");
  const Extents asked = asked_shape(node, x, zero_copies);
  const auto misfit = [&] {
    return InputError(
        fmt::format("{} cannot take the shape [{}]", to_string(x), fmt::join(asked, ", ")));
  };

  Extents shape = asked;
  std::optional<size_t> inferred;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && zero_copies) {
      if (axis >= x.rank()) throw misfit();
      shape[axis] = x.shape[axis];
    } else if (shape[axis].most() < 0) {
      if (shape[axis] != -1 || inferred) throw misfit();
      inferred = axis;
      shape[axis] = 1;
    }
  }
  if (inferred) {
    const Extent others = element_count(shape);
    if (!ensure_at_most(1, others)) throw misfit();
    shape[*inferred] = element_count(x.shape) / others;
  }
  if (!equate(element_count(shape), element_count(x.shape))) throw misfit();
  return {reshaped(node, x, shape)};
}

Outputs flatten(NodeContext& node) {
  const Value x = node.input(0);
  const int64_t axis = node.integer("axis", 1);
  const size_t split = axis == std::ssize(x.shape) ? x.rank() : axis_in(axis, x.rank());
  const Extent rows = element_count(slice_of(x.shape, 0, split));
  return {reshaped(node, x, {rows, element_count(slice_of(x.shape, split))})};
}

Outputs squeeze(NodeContext& node) {
  const Value x = node.input(0);
  const std::optional<Integers> axes = node.integers_of("axes", 13, 1);
  const std::vector<bool> named = axes_in(axes.value_or(Integers()), x.rank());
  Extents shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (named[axis] && !equate(x.shape[axis], 1)) {
      throw InputError(fmt::format("axis {} of {} does not have the extent 1", axis, to_string(x)));
    }
    // The rank cannot depend on a size.
    if (!axes && x.shape[axis].is_open()) ensure_at_most(2, x.shape[axis]);
    if (axes ? !named[axis] : x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  return {reshaped(node, x, shape)};
}

Outputs unsqueeze(NodeContext& node) {
  const Value x = node.input(0);
  const Integers axes = required(node.integers_of("axes", 13, 1), "axes");
  Extents shape;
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

Value reshaped(NodeContext& node, const Value& x, const Extents& shape) {
  if (shape == x.shape) return x;
  ModelBuilder& builder = node.builder();
  if (const auto values = builder.known(x); values && !is_open(shape))
    return builder.constant(values->reshaped(fixed(shape)));
  if (element_count(shape) == 0 || element_count(x.shape) == 0) return node.zeros(x.type, shape);
  return node.compute(
      shape, [&](Indices i) { return x[source_indices(node.arena(), x.shape, shape, i)]; });
}

std::span<const OnnxOperator> reshape_operators() {
  return reshape_family;
}

}  // namespace tilesmith
