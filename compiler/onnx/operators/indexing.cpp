#include "onnx/operators/indexing.h"

#include <fmt/format.h>

#include <numeric>

namespace tilesmith {

Expr plus(Expr index, const Extent& offset) {
  if (offset == 0) return index;
  return offset.most() > 0 ? index + offset : index - (-offset);
}

Expr plus(Expr a, Expr b) {
  if (a.is(0)) return b;
  return b.is(0) ? a : a + b;
}

Expr times(Expr index, const Extent& factor) {
  return factor == 1 || index.is(0) ? index : index * factor;
}

Integers first_axes(size_t count) {
  Integers axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

size_t axis_in(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    throw InputError(fmt::format("a tensor of rank {} has no axis {}", rank, axis));
  }
  return axis < 0 ? axis + count : axis;
}

std::vector<bool> axes_in(const Integers& axes, size_t rank) {
  std::vector<bool> chosen(rank);
  for (const int64_t axis : axes) {
    const size_t place = axis_in(axis, rank);
    if (chosen[place]) throw InputError(fmt::format("axis {} is named twice", place));
    chosen[place] = true;
  }
  return chosen;
}

void require_rank(const Value& value, size_t at_least) {
  if (value.rank() < at_least) {
    throw InputError(fmt::format("{} has a rank below {}", to_string(value), at_least));
  }
}

void require_exact_rank(const Value& value, std::string_view name, size_t rank) {
  if (value.rank() == rank) return;
  throw InputError(fmt::format("`{}` is {}, and not of rank {}", name, to_string(value), rank));
}

void require_shape(const Value& value, std::string_view name, const Extents& shape) {
  if (equate(value.shape, shape)) return;
  throw InputError(fmt::format("`{}` is {}, but needs the shape [{}]", name, to_string(value),
                               fmt::join(shape, ", ")));
}

Expr scalar_in(const Value& value, std::string_view name) {
  if (!equate(value.shape, Extents(value.rank(), 1))) {
    throw InputError(fmt::format("`{}` is {}, and not a scalar", name, to_string(value)));
  }
  return value[std::vector(value.rank(), value.arena->index(0))];
}

Expr flattened(Arena& arena, Indices indices, const Extents& shape) {
  Expr offset = arena.index(0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].most() > 1) offset = plus(times(offset, shape[axis]), indices[axis]);
  }
  return offset;
}

std::vector<Expr> unflattened(Expr offset, const Extents& shape) {
  std::vector<Expr> indices(shape.size(), offset.arena().index(0));
  const Extent count = element_count(shape);
  Extent stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride = stride * shape[axis]) {
    if (shape[axis] == 1) continue;
    const Expr whole = stride == 1 ? offset : floordiv(offset, stride);
    indices[axis] = stride * shape[axis] == count ? whole : floormod(whole, shape[axis]);
  }
  return indices;
}

Expr raised(Expr x, double exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  if (exponent == 0.5) {
    // Unlike the square root, the power is positive at -0 and at -inf.
    return select(eq(x, literal_like(x, -HUGE_VAL)), -x, make(Op::Abs, {make(Op::Sqrt, {x})}));
  }
  if (exponent == -1 || exponent == -0.5) return quotient(literal_like(x, 1), raised(x, -exponent));
  return exponent == 3 ? x * x * x : binary(Op::Pow, x, literal_like(x, exponent));
}

Extents broadcast_shape(const Extents& a, const Extents& b) {
  const Extents& shorter = a.size() < b.size() ? a : b;
  Extents shape = a.size() < b.size() ? b : a;
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    Extent& extent = shape[shape.size() - shorter.size() + axis];
    if (repeats(extent, shorter[axis])) extent = shorter[axis];
    if (!repeats(shorter[axis], extent) && !equate(shorter[axis], extent)) {
      throw InputError(fmt::format("the shapes [{}] and [{}] do not broadcast", fmt::join(a, ", "),
                                   fmt::join(b, ", ")));
    }
  }
  return shape;
}

std::vector<Expr> broadcast_indices(const Extents& from, const Extents& to, Indices indices) {
  if (!equate(broadcast_shape(to, from), to)) {
    throw InputError(fmt::format("the shape [{}] does not broadcast to [{}]", fmt::join(from, ", "),
                                 fmt::join(to, ", ")));
  }
  const size_t lead = to.size() - from.size();
  std::vector<Expr> read = slice_of(indices, lead, to.size());
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == to[lead + axis] || !repeats(from[axis], to[lead + axis])) continue;
    read[axis] = from[axis].most() == 1 ? read[axis].arena().index(0)
                                        : clamped_index(read[axis], from[axis]);
  }
  return read;
}

}  // namespace tilesmith
