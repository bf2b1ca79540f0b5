// Shapes and index arithmetic that several families share. Failures are InputErrors.
#pragma once

#include <vector>

#include "ir/build.h"
#include "onnx/node_context.h"

namespace tilesmith {

// These leave out what changes nothing, so that a task reads as if written by hand.
Expr plus(Expr index, const Extent& offset);
Expr plus(Expr a, Expr b);
Expr times(Expr index, const Extent& factor);

/// `items[begin, end)`, or to their end.
template <class Items>
auto slice_of(const Items& items, size_t begin, size_t end = SIZE_MAX) {
  return std::vector(items.begin() + begin, items.begin() + std::min(end, items.size()));
}

/// `front`, then `back`.
template <class T>
std::vector<T> joined(std::vector<T> front, const std::vector<T>& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

inline std::vector<Expr> with_index(Indices indices, size_t axis, Expr index) {
  std::vector<Expr> changed = slice_of(indices, 0);
  changed[axis] = index;
  return changed;
}

/// 0, 1, and so on.
Integers first_axes(size_t count);
/// An axis that may count from the end.
size_t axis_in(int64_t axis, size_t rank);
/// Whether each axis is among `axes`, which name none twice.
std::vector<bool> axes_in(const Integers& axes, size_t rank);

/// That `count` is a multiple of `unit`, as `equate` sees to it.
inline bool divides(const Extent& unit, const Extent& count) {
  return ensure_at_most(1, unit) && equate(count % unit, 0);
}

void require_rank(const Value& value, size_t at_least);
/// The messages call the value `name`.
void require_exact_rank(const Value& value, std::string_view name, size_t rank);
void require_shape(const Value& value, std::string_view name, const Extents& shape);

/// An integer of any type as the nearest index into an axis of this extent.
inline Expr clamped_index(Expr number, const Extent& extent) {
  return min(max(as_type(Type::Index, number), 0), extent - 1);
}

/// The only element of `value`, which the message calls `name`.
Expr scalar_in(const Value& value, std::string_view name);
/// The offset of `indices` in `shape`, and its inverse.
Expr flattened(Arena& arena, Indices indices, const Extents& shape);
std::vector<Expr> unflattened(Expr offset, const Extents& shape);

/// NumPy's rule, except that an open extent is never the 1 that is repeated: it must equal the
/// other.
Extents broadcast_shape(const Extents& a, const Extents& b);
/// Where a tensor of the shape `from` is read for the element at `indices` of its broadcast `to`.
std::vector<Expr> broadcast_indices(const Extents& from, const Extents& to, Indices indices);
inline Expr broadcast(const Value& value, const Extents& to, Indices indices) {
  return value[broadcast_indices(value.shape, to, indices)];
}

/// A float attribute beside an operand.
inline Expr literal_like(Expr operand, double value) {
  return operand.arena().floating(operand.type(), value);
}
/// What `compute` gives for `x` as a float. An integer goes there and back by way of f64.
template <class Compute>
Expr through_float(Expr x, Compute compute) {
  return is_float(x.type()) ? compute(x) : cast(x.type(), compute(cast(Type::F64, x)));
}
/// `x` to a power that is known when compiling. The usual ones need no call.
Expr raised(Expr x, double exponent);
/// Integers truncate.
inline Expr quotient(Expr a, Operand b) {
  return binary(is_float(a.type()) ? Op::Div : Op::TruncDiv, a, b);
}
Expr quotient(Expr a, const AnExtent auto& b) {
  return quotient(a, b.beside(a));
}

}  // namespace tilesmith
