// let Pad[n<1, c<8, x<10]: f32 = select(x >= 1 and x < 9, X[n, c, x - 1], 0.0)
// let Sum[n<1, f<4, x<8]: f32 = sum(c<8, r<3; Pad[n, c, x + r] * W[f, c, r])
// output Y[n<1, f<4, x<8]: f32 = Sum[n, f, x] + B[f]

#include <fmt/format.h>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/quantization.h"
#include "onnx/operators/window.h"

namespace tilesmith {
namespace {

/// How the channels and the filters fall into groups.
struct Groups {
  int64_t count;
  Extent channels;  ///< In each.
  Extent filters;

  Expr channel(Expr filter, Expr within_group) const {
    if (count == 1) return within_group;
    const Expr group = filters == 1 ? filter : floordiv(filter, filters);
    return channels == 1 ? group : group * channels + within_group;
  }
};

/// `w` is [all filters, a group's channels, kernel...] or, `transposed`, [all channels, a group's
/// filters, kernel...].
Groups read_groups(NodeContext& node, const Value& x, const Value& w, bool transposed) {
  require_rank(x, 3);
  const int64_t count = node.integer("group", 1);
  if (w.rank() != x.rank() || !divides(count, x.shape[1]) || !divides(count, w.shape[0]) ||
      !(transposed ? equate(x.shape[1], w.shape[0]) : equate(x.shape[1] / count, w.shape[1]))) {
    throw InputError(fmt::format("the weights {} do not fit the input {} with `group` {}",
                                 to_string(w), to_string(x), count));
  }
  return {count, x.shape[1] / count, transposed ? w.shape[1] : w.shape[0] / count};
}

Shape read_kernel(NodeContext& node, const Value& w) {
  const Shape kernel = fixed(slice_of(w.shape, 2));
  if (const Shape said = node.attribute<Integers>("kernel_shape").value_or(kernel);
      said != kernel) {
    throw InputError(fmt::format("`kernel_shape` [{}] does not fit the weights {}",
                                 fmt::join(said, ", "), to_string(w)));
  }
  return kernel;
}

Value convolve(NodeContext& node, const Value& x, const Value& w) {
  const Groups groups = read_groups(node, x, w, false);
  const Window window = read_window(node, x, read_kernel(node, w), false);
  const Value source = padded(node, x, window, node.arena().number(x.type, 0));
  const Extents extents = output_extents(window);
  const Extents shape = joined({x.shape[0], w.shape[0]}, extents);
  const Extents terms = slice_of(w.shape, 1);
  const auto data = [&](Expr image, Expr channel, Indices position, Indices r) {
    return source[joined({image, channel}, window_positions(window, position, r.subspan(1)))];
  };
  if (groups.count == 1 || groups.filters.most() <= 1) {
    return node.reduce(shape, Reducer::Sum, terms, [&](Indices i, Indices r) {
      return data(i[0], groups.channel(i[1], r[0]), i.subspan(2), r) *
             w[joined({i[1]}, slice_of(r, 0))];
    });
  }
  // With an axis for the groups, the filters along the next one all read the same data.
  const Value filters = node.compute(joined({groups.count, groups.filters}, terms), [&](Indices i) {
    return w[joined({i[0] * groups.filters + i[1]}, slice_of(i, 2))];
  });
  const Extents by_group = joined({x.shape[0], groups.count, groups.filters}, extents);
  const Value sums = node.reduce(by_group, Reducer::Sum, terms, [&](Indices i, Indices r) {
    return data(i[0], i[1] * groups.channels + r[0], i.subspan(3), r) *
           filters[joined({i[1], i[2]}, slice_of(r, 0))];
  });
  return node.compute(shape, [&](Indices i) {
    return sums[joined({i[0], floordiv(i[1], groups.filters), floormod(i[1], groups.filters)},
                       slice_of(i, 2))];
  });
}

Outputs with_bias(NodeContext& node, const Value& sum, const Value& w) {
  if (!node.has_input(2)) return {sum};
  const Value bias = node.input_like(2, 0);
  if (!equate(bias.shape, {sum.shape[1]})) {
    throw InputError(
        fmt::format("the bias {} does not fit the weights {}", to_string(bias), to_string(w)));
  }
  return {node.compute(sum.shape, [&](Indices i) { return sum[i] + bias[i.subspan(1, 1)]; })};
}

Outputs conv(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const Value w = node.input_like(1, 0);
  return with_bias(node, convolve(node, x, w), w);
}

Outputs conv_integer(NodeContext& node) {
  const Value x = centered(node, 0, 1);
  return {convolve(node, x, centered(node, 1, 0))};
}

/// The outputs whose positions leave the same remainder by the stride, their phase, are an ordinary
/// convolution of `x` with every stride-th weight. So no product is spent on the gaps:
///
///     let Taps[p<2, f<4, c<8, r<2]: f32 = W[c, f, p + (1 - r) * 2]
///     let Sum[n<1, p<2, f<4, q<9]: f32 = sum(c<8, r<2; Pad[n, c, q + r] * Taps[p, f, c, r])
///     output Y[n<1, f<4, x<18]: f32 = Sum[n, x % 2, f, x // 2]
Value convolve_transposed(NodeContext& node, const Value& x, const Value& w) {
  const Groups groups = read_groups(node, x, w, true);
  const Window window = read_transposed_window(node, x, read_kernel(node, w));
  const size_t rank = window.size();
  const Extent filters = element_count(Extents{groups.count, groups.filters});
  Extents phases;
  Shape taps;
  Extents shape = {x.shape[0], filters};
  Window dense;
  for (const WindowAxis& axis : window) {
    phases.push_back(axis.stride);
    taps.push_back(((axis.span() - 1) / axis.stride) + 1);
    shape.push_back(axis.input);
    const Extent steps = ceil_div(axis.before + axis.input, axis.stride);
    dense.push_back({axis.output, taps.back(), 1, 1, taps.back() - 1, 0, steps});
  }

  // Whether a phase has a weight at a tap, and which it is.
  const auto weight_at = [&](Indices phase, Indices tap) {
    Expr exists = node.arena().boolean(true);
    std::vector<Expr> place;
    for (size_t d = 0; d < rank; ++d) {
      const WindowAxis& axis = window[d];
      const Expr offset = phase[d] + times(node.arena().index(taps[d] - 1) - tap[d], axis.stride);
      if (axis.span() % axis.stride != 0) exists = both(exists, lt(offset, axis.span()));
      if (axis.dilation > 1) exists = both(exists, eq(floormod(offset, axis.dilation), 0));
      place.push_back(axis.dilation > 1 ? floordiv(offset, axis.dilation) : offset);
    }
    return std::pair(exists, place);
  };
  const auto where = [](Expr exists, Expr value) {
    return exists.is(1) ? value : select(exists, value, 0);
  };
  const Extents terms = joined({groups.channels}, as_extents(taps));
  const Value weights = node.compute(joined(joined(phases, {filters}), terms), [&](Indices i) {
    const auto [exists, place] = weight_at(i, i.subspan(rank + 2));
    const Expr own = groups.count == 1 ? i[rank] : floormod(i[rank], groups.filters);
    return where(exists, w[joined({groups.channel(i[rank], i[rank + 1]), own}, place)]);
  });
  const Value source = padded(node, x, dense, node.arena().number(x.type, 0));
  const Extents sums =
      joined(joined({x.shape[0]}, phases), joined({filters}, output_extents(dense)));
  const Value sum = node.reduce(sums, Reducer::Sum, terms, [&](Indices i, Indices r) {
    const std::vector<Expr> positions = window_positions(dense, i.subspan(rank + 2), r.subspan(1));
    const Expr product = source[joined({i[0], groups.channel(i[rank + 1], r[0])}, positions)] *
                         weights[joined(slice_of(i, 1, rank + 2), slice_of(r, 0))];
    // A weight of zero would still spread an infinity or a NaN.
    return where(weight_at(i.subspan(1), r.subspan(1)).first, product);
  });
  return node.compute(shape, [&](Indices i) {
    std::vector<Expr> phase = {i[0]};
    std::vector<Expr> step = {i[1]};
    for (size_t d = 0; d < rank; ++d) {
      const Expr position = plus(i[d + 2], window[d].before);
      phase.push_back(floormod(position, window[d].stride));
      step.push_back(floordiv(position, window[d].stride));
    }
    return sum[joined(phase, step)];
  });
}

Outputs conv_transpose(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const Value w = node.input_like(1, 0);
  return with_bias(node, convolve_transposed(node, x, w), w);
}

/// Adds each window's column to the cells that it was taken from. A cell looks for its windows.
Outputs columns_to_image(NodeContext& node) {
  const Value columns = node.input(0, Domain::Number);
  const Extents plane = node.extents_of(1);
  const Extents kernel = as_extents(node.integers_of(2));
  require_rank(columns, 3);
  const Extent taps = max(element_count(kernel), 1);
  const Value image = {.type = columns.type,
                       .shape = joined({columns.shape[0], columns.shape[1] / taps}, plane)};
  element_count(image.shape);
  const Window window = read_window(node, image, fixed(kernel), false);
  const Extents windows = output_extents(window);
  require_shape(columns, "input", {image.shape[0], image.shape[1] * taps, element_count(windows)});
  Arena& arena = node.arena();
  return {node.reduce(image.shape, Reducer::Sum, kernel, [&](Indices i, Indices r) {
    Expr is_covered = arena.boolean(true);
    std::vector<Expr> place;
    for (size_t d = 0; d < window.size(); ++d) {
      const WindowAxis& axis = window[d];
      const Expr start = plus(i[d + 2], axis.before) - times(r[d], axis.dilation);
      place.push_back(clamped_index(floordiv(start, axis.stride), axis.output));
      is_covered = both(is_covered, eq(place.back() * axis.stride, start));
    }
    const std::array source = {i[0], plus(times(i[1], taps), flattened(arena, r, kernel)),
                               flattened(arena, place, windows)};
    return select(is_covered, columns[source], 0);
  })};
}

using enum OnnxOperator::Halves;

constexpr auto convolution_family = std::to_array<OnnxOperator>({
    {"Col2Im", columns_to_image, InF32},
    {"Conv", conv, InF32},
    {"ConvInteger", conv_integer},
    {"ConvTranspose", conv_transpose, InF32},
});

}  // namespace

std::span<const OnnxOperator> convolution_operators() {
  return convolution_family;
}

}  // namespace tilesmith
