// Operators that cut tensors apart and join them.
//
// output Y[i<5]: f32 = select(i < 2, A[i], B[i - 2])

#include <fmt/format.h>

#include <algorithm>

#include "ir/sizes.h"
#include "onnx/operators.h"
#include "onnx/operators/elementwise.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

/// An input of `Concat`, and where it starts.
struct Piece {
  Value value;
  Extent start;
};

/// By bisection.
Expr piece_at(std::span<const Piece> pieces, size_t axis, Indices indices) {
  if (pieces.size() == 1) {
    return pieces[0].value[with_index(indices, axis, plus(indices[axis], -pieces[0].start))];
  }
  const size_t half = pieces.size() / 2;
  return select(lt(indices[axis], pieces[half].start), piece_at(pieces.first(half), axis, indices),
                piece_at(pieces.subspan(half), axis, indices));
}

/// With `has_own_size`, the joined extent is a new size, and not the sum of the parts'.
Value concatenated(NodeContext& node, const std::vector<Value>& values, size_t axis,
                   bool has_own_size = false) {
  if (values.size() == 1) return values[0];
  Extents shape = values[0].shape;
  shape[axis] = 0;
  std::vector<Piece> pieces;
  for (const Value& value : values) {
    pieces.push_back({value, shape[axis]});
    shape[axis] += value.shape[axis];
    element_count(shape);
  }
  if (has_own_size)
    shape[axis] =
        node.builder().own_size("Concat", shape[axis].length(node.arena()), shape[axis].most());
  return node.compute(shape, [&](Indices i) { return piece_at(pieces, axis, i); });
}

/// A detector joins a list for each class, each with a size of its own. Proofs about a sum of so
/// many are slow, here and in every later node. So runs of them are joined first, under one size
/// each.
std::vector<Value> with_few_sizes(NodeContext& node, std::vector<Value> values, size_t axis) {
  constexpr size_t few = 8;
  constexpr size_t run = 6;
  Sizes sizes;
  for (const Value& value : values) collect_sizes(value.shape[axis].length(node.arena()), sizes);
  if (sizes.size() <= few || values.size() == 1) return values;
  std::vector<Value> runs;
  for (size_t first = 0; first < values.size(); first += run)
    runs.push_back(concatenated(node, slice_of(values, first, first + run), axis, true));
  return with_few_sizes(node, runs, axis);
}

Outputs concat(NodeContext& node) {
  const Value first = node.input(0);
  const size_t axis = axis_in(required(node.attribute<int64_t>("axis"), "axis"), first.rank());
  if (node.input_count() > 1) allow_empty(first.shape[axis]);
  std::vector<Value> values;
  for (size_t place = 0; place < node.input_count(); ++place) {
    const Value value = node.input_like(place, 0);
    Extents fitting = first.shape;
    if (value.rank() == first.rank()) fitting[axis] = value.shape[axis];
    if (!equate(value.shape, fitting)) {
      throw InputError(fmt::format("{} and {} cannot be joined along axis {}", to_string(first),
                                   to_string(value), axis));
    }
    if (value.shape[axis] != 0) values.push_back(value);
  }
  if (values.empty()) return {first};
  const auto join = [&](const std::vector<Value>& run) { return concatenated(node, run, axis); };
  return {join(few_enough(with_few_sizes(node, values, axis), join))};
}

struct Stride {
  Expr start;
  int64_t step;
  Extent count;
};

/// `start` and `end` are of i64, and may be data.
Stride clamp_slice(NodeContext& node, Expr start, Expr end, int64_t step, const Extent& extent) {
  if (step == 0) throw InputError("a step is 0");
  if (extent == 0) return {node.arena().index(0), 1, 0};
  // Any longer step picks the same one element.
  step = std::clamp(step, -extent.most(), extent.most());
  const auto clamped = [&](Expr position, int64_t least) {
    const Expr counted = select(lt(position, 0), max(position, -extent - 1) + extent, position);
    return min(max(counted, least), step > 0 ? extent : extent - 1);
  };
  start = clamped(start, 0);
  const Expr distance = step > 0 ? clamped(end, 0) - start : start - clamped(end, -1);
  const Extent count =
      node.extent_of(max(floordiv(distance + (std::abs(step) - 1), std::abs(step)), 0), extent);
  const std::optional<Extent> known = node.builder().known_extent(start);
  return {known ? known->length(node.arena()) : clamped_index(start, extent), step, count};
}

Outputs slice(NodeContext& node) {
  const Value x = node.input(0);
  const std::vector<Expr> starts = required(node.elements_of("starts", 10, 1), "starts");
  const std::vector<Expr> ends = required(node.elements_of("ends", 10, 2), "ends");
  const Integers axes = node.integers_of("axes", 10, 3).value_or(first_axes(starts.size()));
  const Integers steps = node.has_input(4) ? node.integers_of(4) : Integers(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    throw InputError("`starts`, `ends`, `axes` and `steps` differ in length");
  }
  axes_in(axes, x.rank());

  Extents shape = x.shape;
  std::map<size_t, Stride> strides;
  for (size_t k = 0; k < axes.size(); ++k) {
    const size_t axis = axis_in(axes[k], x.rank());
    strides[axis] = clamp_slice(node, starts[k], ends[k], steps[k], x.shape[axis]);
    shape[axis] = strides[axis].count;
  }
  return {node.compute(shape, [&](Indices i) {
    std::vector<Expr> source = slice_of(i, 0);
    for (const auto& [axis, stride] : strides)
      source[axis] = plus(times(i[axis], stride.step), stride.start);
    return x[source];
  })};
}

Value part_of(NodeContext& node, const Value& x, size_t axis, const Extent& start,
              const Extent& length) {
  Extents shape = x.shape;
  shape[axis] = length;
  return node.compute(shape,
                      [&](Indices i) { return x[with_index(i, axis, plus(i[axis], start))]; });
}

/// Where each part starts, and then where the last one ends.
Extents part_starts(const Extents& lengths, const Value& x, size_t axis) {
  Extents starts = {0};
  for (const Extent& length : lengths) {
    if (length.most() < 0 || length.least() > x.shape[axis].most() - starts.back().least()) break;
    starts.push_back(starts.back() + length);
  }
  if (starts.size() <= lengths.size() || !equate(starts.back(), x.shape[axis])) {
    throw InputError(fmt::format("the parts [{}] do not make up axis {} of {}",
                                 fmt::join(lengths, ", "), axis, to_string(x)));
  }
  return starts;
}

Outputs split(NodeContext& node) {
  const Value x = node.input(0);
  const size_t axis = axis_in(node.integer("axis", 0), x.rank());
  const auto count = static_cast<int64_t>(node.output_count());
  Extents lengths = node.extents_of("split", 13, 1).value_or(Extents());
  if (lengths.empty() && count > 0) {
    lengths.assign(count, ceil_div(x.shape[axis], count));
    // Since opset 18 the last part may be smaller.
    if (node.opset() >= 18) lengths.back() = x.shape[axis] - (lengths[0] * (count - 1));
  }
  if (std::ssize(lengths) != count || node.integer("num_outputs", count) != count) {
    throw InputError(fmt::format("it has {} outputs, but asks for another number of parts", count));
  }
  const Extents starts = part_starts(lengths, x, axis);
  Outputs parts;
  for (int64_t k = 0; k < count; ++k)
    parts.push_back(part_of(node, x, axis, starts[k], lengths[k]));
  return parts;
}

int64_t position_among(NodeContext& node, int64_t count) {
  scalar_in(node.input(2), "position");
  const int64_t position = node.integers_of(2)[0];
  if (position < -count || position >= count) {
    throw InputError(fmt::format("a sequence of {} tensors has no position {}", count, position));
  }
  return position < 0 ? position + count : position;
}

/// As `without_sequences` leaves it: with the inputs and attributes of its `SplitToSequence`, and
/// then the position.
Outputs sequence_at(NodeContext& node) {
  const Value x = node.input(0);
  const size_t axis = axis_in(node.integer("axis", 0), x.rank());
  const bool keeps_axis = node.flag("keepdims", true) || node.has_input(1);
  if (node.has_input(1) && node.input(1).rank() > 0) {
    const Extents lengths = node.extents_of(1);
    const int64_t k = position_among(node, std::ssize(lengths));
    return {part_of(node, x, axis, part_starts(lengths, x, axis)[k], lengths[k])};
  }
  const int64_t extent = x.shape[axis].fixed();
  const int64_t length = node.has_input(1) ? node.integers_of(1)[0] : 1;
  if (length < 1) throw InputError(fmt::format("the parts cannot have the length {}", length));
  const int64_t start =
      position_among(node, extent == 0 ? 0 : ((extent - 1) / length) + 1) * length;
  const Value part = part_of(node, x, axis, start, std::min(length, extent - start));
  if (keeps_axis) return {part};
  return {reshaped(node, part, joined(slice_of(x.shape, 0, axis), slice_of(x.shape, axis + 1)))};
}

constexpr auto slicing_family = std::to_array<OnnxOperator>({
    {"Concat", concat},
    {"SequenceAt", sequence_at},
    {"Slice", slice},
    {"Split", split},
});

}  // namespace

std::span<const OnnxOperator> slicing_operators() {
  return slicing_family;
}

}  // namespace tilesmith
