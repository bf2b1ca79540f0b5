// Fourier transforms. A complex number is a last axis of 2. They are taken in f64, since most terms
// of a smooth signal cancel. Most lengths get the sums that define it:
//
// # What part c of a term adds to part p, after t eighths of a turn.
// let Root[t<8, c<2, p<2]: f64 = ...
// output Y[k<8, p<2]: f64 = sum(n<8, c<2; X[n, c] * Root[k * n % 8, c, p])
//
// A long power of two is factored, and takes one pass of such sums for each factor.

#include <fmt/format.h>

#include <bit>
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

/// Each pass has this many frequencies in its lanes.
constexpr int64_t first_radix = 16;
/// A pass costs a product for each element and each unit of its radix, besides moving the elements.
constexpr int64_t largest_later_radix = 8;

/// Only a fixed power of two is factored.
///
/// An element adds nothing to a part of a frequency that it meets at a quarter turn, however huge
/// it is. With a power of two, each pass then turns it by quarters too, which is exact. With other
/// factors, two rounded turns may have to cancel.
bool is_factored(const Extent& length) {
  return length.least() == length.most() && length.most() > first_radix &&
         std::has_single_bit(static_cast<uint64_t>(length.most()));
}

/// The first pass of the fast transform, on `x` shaped [rows..., n, parts].
///
/// It takes transforms of length 16 over elements that lie n / 16 apart, and turns result f of the
/// j-th by f * j n-ths of a turn. The frequency 16 * k + f of the whole is then the frequency k of
/// a transform along j. The result is shaped [rows..., j, 1, 2, f].
Value first_pass(NodeContext& node, const Value& x, const Value& roots) {
  const size_t rank = x.rank() - 2;
  const int64_t left = x.shape[rank].fixed() / first_radix;
  const Extents rows = slice_of(x.shape, 0, rank);
  const Value matrix = node.compute({first_radix, 2, 2 * first_radix}, [&](Indices i) {
    return roots[std::array{floormod(i[0] * i[2], first_radix) * left, i[1],
                            floordiv(i[2], first_radix)}];
  });
  const Value sums =
      node.reduce(joined(rows, {left, 2 * first_radix}), Reducer::Sum,
                  {first_radix, x.shape.back()}, [&](Indices i, Indices r) {
                    return x[joined(slice_of(i, 0, rank), {r[0] * left + i[rank], r[1]})] *
                           matrix[std::array{r[0], r[1], i.back()}];
                  });
  const Value turns = node.compute({left, 2, 2, first_radix}, [&](Indices i) {
    return roots[std::array{i[0] * i[3], i[1], i[2]}];
  });
  return node.compute(joined(rows, {left, 1, 2, first_radix}), [&](Indices i) {
    const auto turned = [&](int64_t part) {
      return sums[joined(slice_of(i, 0, rank + 1), {plus(i.back(), part * first_radix)})] *
             turns[std::array{i[rank], node.arena().index(part), i[rank + 2], i.back()}];
    };
    return turned(0) + turned(1);
  });
}

/// The part `part` of the frequency 16 * k + f of the j-th transform that a pass has made. Of k,
/// the pass keeps the high digit together with the part.
Expr result_of_pass(const Value& pass, Indices row, Expr j, Expr k, Expr part, Expr f) {
  const Extent& low = pass.shape[row.size() + 1];
  return pass[joined(slice_of(row, 0), {j, floormod(k, low), floordiv(k, low) * 2 + part, f})];
}

/// Stockham's form of the transform along j. Each pass joins a few transforms, which lie equally
/// far apart, into a longer one. The last leaves only one.
Value later_passes(NodeContext& node, Value x, const Value& roots) {
  const size_t rank = x.rank() - 4;
  const int64_t whole = roots.shape[0].fixed();
  int64_t done = 1;
  for (int64_t left = whole / first_radix; left > 1;) {
    const int64_t radix = left == 2 * largest_later_radix ? 4 : std::min(left, largest_later_radix);
    left /= radix;
    const Value matrices = node.compute({done, 2 * radix, 2 * radix}, [&](Indices i) {
      const Expr k = floordiv(i[2], 2) * done + i[0];
      const Expr turn = floormod(floordiv(i[1], 2) * k, radix * done) * (left * first_radix);
      return roots[std::array{turn, floormod(i[1], 2), floormod(i[2], 2)}];
    });
    x = node.reduce(joined(slice_of(x.shape, 0, rank), {left, done, 2 * radix, first_radix}),
                    Reducer::Sum, {2 * radix}, [&](Indices i, Indices r) {
                      return result_of_pass(x, i.first(rank), floordiv(r[0], 2) * left + i[rank],
                                            i[rank + 1], floormod(r[0], 2), i.back()) *
                             matrices[std::array{i[rank + 1], r[0], i[rank + 2]}];
                    });
    done *= radix;
  }
  return x;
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
  const auto sample = [&](Indices i) {
    // A frequency stands for its mirror image too, unless it is its own.
    return gives_reals
               ? x[i] * select(eq(floormod(i[axis] * 2, length), 0), literal_like(x[i], 1), 2)
               : x[i];
  };
  Value sums;
  if (is_factored(length)) {
    const auto others = [&](const auto& items) {
      return joined(slice_of(items, 0, axis), slice_of(items, axis + 1, items.size() - 1));
    };
    const Value signal =
        node.compute(joined(others(shape), {length, x.shape.back()}), [&](Indices i) {
          const Expr time = i[i.size() - 2];
          const Expr value = sample(joined(joined(slice_of(i, 0, axis), {time}),
                                           joined(slice_of(i, axis, i.size() - 2), {i.back()})));
          return terms[0] == length ? value : select(lt(time, terms[0]), value, 0);
        });
    const Value spectrum = later_passes(node, first_pass(node, signal, roots), roots);
    sums = node.compute(shape, [&](Indices i) {
      const auto part = [&](int64_t which) {
        return result_of_pass(spectrum, others(i), node.arena().index(0),
                              floordiv(i[axis], first_radix), node.arena().index(which),
                              floormod(i[axis], first_radix));
      };
      // As cases, the parts leave the lanes to the frequencies.
      return select(eq(i.back(), 0), part(0), part(1));
    });
  } else {
    sums = node.reduce(shape, Reducer::Sum, terms, [&](Indices i, Indices r) {
      return sample(with_index(with_index(i, axis, r[0]), x.rank() - 1, r[1])) *
             roots[std::array{floormod(i[axis] * r[0], length), r[1], i.back()}];
    });
  }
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
