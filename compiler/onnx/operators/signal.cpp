// Fourier transforms, as the sums that define them. A complex number is a last axis of 2. The sums
// are taken in f64, since most terms of a smooth signal cancel.
//
// let Root[t<8, c<2, p<2]: f64 = ...   # What part c of a term adds to part p, after t eighths of a
// turn. output Y[k<8, p<2]: f64 = sum(n<8, c<2; X[n, c] * Root[k * n % 8, c, p])

#include <fmt/format.h>

#include <numbers>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

struct Fourier {
  size_t axis;
  Extent length;  ///< Of the whole signal, to which the input is cut or padded.
  bool is_inverse;
  /// The signal is real, and the spectrum lacks the half that mirrors the other.
  bool is_onesided;
};

void require_parts(const Value& x) {
  require_rank(x, 2);
  if (x.shape.back().fixed() != 1 && x.shape.back() != 2)
    throw InputError(fmt::format("the last axis of {} is neither 1 nor 2", to_string(x)));
}

Value roots_of_unity(NodeContext& node, const Fourier& fourier) {
  const double turn = (fourier.is_inverse ? 2 : -2) * std::numbers::pi;
  return node.compute({fourier.length, 2, 2}, [&](Indices i) {
    const Expr share = quotient(cast(Type::F64, i[0]), fourier.length);
    const Expr angle = share * literal_like(share, turn);
    const Expr sine = make(Op::Sin, {angle});
    const Expr part =
        select(eq(i[1], i[2]), make(Op::Cos, {angle}), select(eq(i[1], 0), sine, -sine));
    // At a quarter turn it is 0, though f64 leaves 1e-16 of it for a huge term to multiply.
    return select(gt(make(Op::Abs, {part}), literal_like(part, 1e-12)), part, 0);
  });
}

/// `x` is of f64, and so is the result.
Value transformed(NodeContext& node, const Value& x, const Fourier& fourier) {
  const auto [axis, length, is_inverse, is_onesided] = fourier;
  if (!ensure_at_most(1, length) || !ensure_at_most(length, INT32_MAX))
    throw InputError(fmt::format("a transform cannot have the length {}", length));
  if (is_onesided && !is_inverse && x.shape.back() == 2)
    throw InputError("a complex signal has no one-sided spectrum");
  const Extent half = (length / 2) + 1;
  const bool gives_reals = is_onesided && is_inverse;
  Extents shape = x.shape;
  shape[axis] = is_onesided && !is_inverse ? half : length;
  shape.back() = gives_reals ? 1 : 2;
  const Extents terms = {min(x.shape[axis], gives_reals ? half : length), x.shape.back()};
  const Value roots = roots_of_unity(node, fourier);
  Value sums = node.reduce(shape, Reducer::Sum, terms, [&](Indices i, Indices r) {
    Expr term = x[with_index(with_index(i, axis, r[0]), x.rank() - 1, r[1])];
    // A frequency stands for its mirror image too, unless it is its own.
    if (gives_reals)
      term = term * select(eq(floormod(r[0] * 2, length), 0), literal_like(term, 1), 2);
    return term * roots[std::array{floormod(i[axis] * r[0], length), r[1], i.back()}];
  });
  if (!is_inverse) return sums;
  return node.compute(shape, [&](Indices i) { return quotient(sums[i], length); });
}

Extent given_length(NodeContext& node, size_t place, const Extent& otherwise) {
  if (!node.has_input(place)) return otherwise;
  return node.extent_of(scalar_in(node.input(place, Domain::Integer), "length"));
}

Outputs dft(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  require_parts(x);
  Fourier fourier = {
      .axis = axis_in(node.opset() < 20 ? node.integer("axis", 1) : node.integer_of(2).value_or(-2),
                      x.rank()),
      .is_inverse = node.flag("inverse"),
      .is_onesided = node.flag("onesided")};
  if (fourier.axis + 1 == x.rank()) throw InputError("`axis` is that of the two parts");
  const Extent extent = x.shape[fourier.axis];
  fourier.length =
      given_length(node, 1, fourier.is_inverse && fourier.is_onesided ? 2 * (extent - 1) : extent);
  return {node.converted(transformed(node, node.converted(x, Type::F64), fourier), x.type)};
}

Outputs stft(NodeContext& node) {
  const Value given = node.input(0, Domain::Float);
  // PyTorch exports a real signal without the axis of its parts.
  const Value x = given.rank() == 2 ? reshaped(node, given, joined(given.shape, {1})) : given;
  require_exact_rank(x, "signal", 3);
  require_parts(x);
  const int64_t step = required(node.integer_of(1), "frame_step");
  const std::optional<Value> window = node.optional_input(2, Domain::Float);
  const Extent length = given_length(node, 3, window ? element_count(window->shape) : x.shape[1]);
  if (window) require_shape(*window, "window", {length});
  if (step < 1 || step > max_elements || !ensure_at_most(1, length) ||
      !ensure_at_most(length, x.shape[1])) {
    throw InputError(
        fmt::format("frames of {} at steps of {} do not fit {}", length, step, to_string(x)));
  }
  const Extents shape = {x.shape[0], ((x.shape[1] - length) / step) + 1, length, x.shape[2]};
  const Value frames = node.compute(shape, [&](Indices i) {
    const Expr sample = as_type(Type::F64, x[std::array{i[0], times(i[1], step) + i[2], i[3]}]);
    return window ? sample * as_type(Type::F64, (*window)[i.subspan(2, 1)]) : sample;
  });
  const Fourier fourier = {2, length, false, node.flag("onesided", true)};
  return {node.converted(transformed(node, frames, fourier), x.type)};
}

constexpr auto signal_family = std::to_array<OnnxOperator>({
    {"DFT", dft},
    {"STFT", stft},
});

}  // namespace

std::span<const OnnxOperator> signal_operators() {
  return signal_family;
}

}  // namespace tilesmith
