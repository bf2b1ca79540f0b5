// Operators that pick, repeat and reorder elements, and compute nothing.
//
// output Y[i<5, j<2]: f32 = X[j, i]

#include <fmt/format.h>

#include <algorithm>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

Outputs expand(NodeContext& node) {
  const Value x = node.input(0);
  const std::vector<Expr> given = node.elements_of(1);
  Extents asked;
  for (const Expr length : given) {
    // A 1 that is data keeps the extent, which is worked out before it is read back.
    const size_t from_end = given.size() - asked.size();
    const Extent own = from_end <= x.rank() ? x.shape[x.rank() - from_end] : 1;
    const bool is_plain = own == 1 || node.builder().known_extent(length);
    asked.push_back(is_plain
                        ? node.extent_of(length)
                        : node.extent_of(select(eq(length, 1), own.beside(length), length), own));
  }
  const Extents shape = broadcast_shape(x.shape, asked);
  if (shape == x.shape) return {x};
  return {node.compute(shape, [&](Indices i) { return broadcast(x, shape, i); })};
}

Outputs transpose(NodeContext& node) {
  const Value x = node.input(0);
  Integers reversed = first_axes(x.rank());
  std::ranges::reverse(reversed);
  const Integers order = node.attribute<Integers>("perm").value_or(reversed);
  if (!std::ranges::is_permutation(order, reversed)) {
    throw InputError(fmt::format("`perm` [{}] is not an order of the axes of {}",
                                 fmt::join(order, ", "), to_string(x)));
  }
  Extents shape;
  for (const int64_t axis : order) shape.push_back(x.shape[axis]);
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> source(x.rank());
    for (size_t axis = 0; axis < x.rank(); ++axis) source[order[axis]] = i[axis];
    return x[source];
  })};
}

Outputs tile(NodeContext& node) {
  const Value x = node.input(0);
  const Extents repeats = node.extents_of(1);
  if (repeats.size() != x.rank()) {
    throw InputError(
        fmt::format("`repeats` [{}] does not fit {}", fmt::join(repeats, ", "), to_string(x)));
  }
  Extents shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    shape.push_back(element_count(Extents{x.shape[axis], repeats[axis]}));
  }
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> source = slice_of(i, 0);
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      if (repeats[axis] != 1) source[axis] = floormod(i[axis], x.shape[axis]);
    }
    return x[source];
  })};
}

/// How `DepthToSpace` and `SpaceToDepth` number a block's cells among the channels.
struct Blocks {
  int64_t size;
  bool channel_first;

  Extents depth(const Extent& channels) const {
    return channel_first ? Extents{channels, size, size} : Extents{size, size, channels};
  }
};

Blocks read_blocks(NodeContext& node, const Value& x, bool from_depth) {
  const int64_t size = required(node.attribute<int64_t>("blocksize"), "blocksize");
  if (x.rank() != 4 || size < 1 || size > INT32_MAX ||
      !(from_depth ? divides(size * size, x.shape[1])
                   : divides(size, x.shape[2]) && divides(size, x.shape[3]))) {
    throw InputError(fmt::format("`blocksize` {} does not fit {}", size, to_string(x)));
  }
  return {size, node.choice("mode", {"DCR", "CRD"}) == "CRD"};
}

Outputs depth_to_space(NodeContext& node) {
  const Value x = node.input(0);
  const Blocks blocks = read_blocks(node, x, true);
  const int64_t size = blocks.size;
  const auto grown = [&](size_t axis) { return element_count(Extents{x.shape[axis], size}); };
  const Extents shape = {x.shape[0], x.shape[1] / size / size, grown(2), grown(3)};
  return {node.compute(shape, [&](Indices i) {
    std::array cell = {i[1], floormod(i[2], size), floormod(i[3], size)};
    if (!blocks.channel_first) std::ranges::rotate(cell, cell.begin() + 1);
    const Expr channel = flattened(node.arena(), cell, blocks.depth(shape[1]));
    return x[std::array{i[0], channel, floordiv(i[2], size), floordiv(i[3], size)}];
  })};
}

Outputs space_to_depth(NodeContext& node) {
  const Value x = node.input(0);
  const Blocks blocks = read_blocks(node, x, false);
  const int64_t size = blocks.size;
  const Extents depth = blocks.depth(x.shape[1]);
  const Extents shape = {x.shape[0], element_count(depth), x.shape[2] / size, x.shape[3] / size};
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> cell = unflattened(i[1], depth);
    if (!blocks.channel_first) std::ranges::rotate(cell, cell.begin() + 2);
    return x[std::array{i[0], cell[0], i[2] * size + cell[1], i[3] * size + cell[2]}];
  })};
}

Outputs trilu(NodeContext& node) {
  const Value x = node.input(0);
  require_rank(x, 2);
  const Op keeps = node.flag("upper", true) ? Op::Ge : Op::Le;
  const Expr diagonal = node.has_input(1)
                            ? cast(Type::Index, scalar_in(node.input(1, Domain::Integer), "k"))
                            : node.arena().index(0);
  const auto is_kept = [&](Indices i) { return binary(keeps, i[1] - i[0], diagonal); };
  constexpr int64_t short_row = 64;
  if (x.rank() == 2 || x.shape.back().most() >= short_row)
    return {node.compute(x.shape, [&](Indices i) { return select(is_kept(i.last(2)), x[i], 0); })};
  // With a mask that is a tensor, a whole matrix is one run of vectors.
  const Value mask = node.compute(slice_of(x.shape, x.rank() - 2), is_kept);
  return {node.compute(x.shape, [&](Indices i) { return select(mask[i.last(2)], x[i], 0); })};
}

/// An amount that is data may be negative, which no size can be. So what is read back is the length
/// that it gives the axis.
Extent amount_of(NodeContext& node, Expr amount, const Extent& length) {
  if (const std::optional<Extent> known = node.builder().known_extent(amount)) return *known;
  return node.extent_of(amount + length) - length;
}

/// Padding for each axis: all that goes before, and then all that goes after.
Extents read_pads(NodeContext& node, const Value& x) {
  const std::vector<Expr> given = required(node.elements_of("pads", 11, 1), "pads");
  const Integers axes = node.has_input(3) ? node.integers_of(3) : first_axes(x.rank());
  axes_in(axes, x.rank());
  if (given.size() != 2 * axes.size()) {
    throw InputError(
        fmt::format("`pads` needs {} values, but has {}", 2 * axes.size(), given.size()));
  }
  Extents pads(2 * x.rank());
  for (size_t k = 0; k < axes.size(); ++k) {
    const size_t axis = axis_in(axes[k], x.rank());
    const Extent before = pads[axis] = amount_of(node, given[k], x.shape[axis]);
    const Extent after = pads[x.rank() + axis] =
        amount_of(node, given[axes.size() + k], x.shape[axis]);
    if (max(before, after).least() > max_elements || min(before, after).most() < -max_elements ||
        !ensure_at_most(0, x.shape[axis] + before + after)) {
      throw InputError(fmt::format("axis {} of {} cannot be padded by {} and {}", axis,
                                   to_string(x), before, after));
    }
  }
  return pads;
}

/// The place in [0, extent) that stands in for `index`.
Expr folded_in(std::string_view mode, Expr index, const Extent& extent) {
  if (mode == "wrap") return floormod(index, extent);
  if (mode == "edge" || extent == 1) return min(max(index, 0), extent - 1);
  const Extent last = extent - 1;
  return make(Op::Abs, {floormod(index + last, 2 * last) - last});
}

Outputs pad(NodeContext& node) {
  const Value x = node.input(0, node.opset() < 11 ? Domain::Float : Domain::Any);
  const std::string_view mode = node.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Extents pads = read_pads(node, x);
  Expr fill = node.arena().number(x.type, 0);
  if (node.opset() < 11) {
    fill = literal_like(fill, node.real("value", 0));
  } else if (node.has_input(2) && element_count(node.input(2).shape) != 0) {
    fill = scalar_in(node.input_like(2, 0), "constant_value");
  }

  Extents shape = x.shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) shape[axis] += pads[axis] + pads[x.rank() + axis];
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> source(x.rank());
    Expr within = node.arena().boolean(true);
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const Extent before = pads[axis];
      const Extent after = pads[x.rank() + axis];
      source[axis] = plus(i[axis], -before);
      if (mode == "constant") {
        if (before.most() > 0) within = both(within, ge(i[axis], before));
        if (after.most() > 0) within = both(within, lt(i[axis], before + x.shape[axis]));
      } else if (before.most() > 0 || after.most() > 0) {
        // Negative padding cuts first, and only what is left is repeated.
        const Extent first = max(-before, 0);
        const Extent left = x.shape[axis] - first + min(after, 0);
        if (left.least() < 1 && !ensure_at_most(min(element_count(shape), 1), left)) {
          throw InputError(fmt::format("axis {} of {} has nothing to repeat", axis, to_string(x)));
        }
        source[axis] = plus(folded_in(mode, plus(i[axis], -before - first), left), first);
      }
    }
    if (mode == "constant") return within.is(1) ? x[source] : select(within, x[source], fill);
    if (x.rank() == 0) return x[source];
    // Most of a row is a plain copy. As a case of its own, it gets loops of its own.
    const size_t last = x.rank() - 1;
    const Expr shifted = plus(i[last], -pads[last]);
    if (source[last] == shifted) return x[source];
    return select(both(ge(shifted, 0), lt(shifted, x.shape[last])),
                  x[with_index(source, last, shifted)], x[source]);
  })};
}

constexpr auto movement_family = std::to_array<OnnxOperator>({
    {"DepthToSpace", depth_to_space},
    {"Expand", expand},
    {"Pad", pad},
    {"SpaceToDepth", space_to_depth},
    {"Tile", tile},
    {"Transpose", transpose},
    {"Trilu", trilu},
});

}  // namespace

std::span<const OnnxOperator> movement_operators() {
  return movement_family;
}

}  // namespace tilesmith
