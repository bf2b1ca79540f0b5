// let Pad[n<1, c<8, x<10]: f32 = select(x >= 1 and x < 9, X[n, c, x - 1], 0.0)
// let Sum[n<1, f<4, x<8]: f32 = sum(c<8, r<3; Pad[n, c, x + r] * W[f, c, r])
// output Y[n<1, f<4, x<8]: f32 = Sum[n, f, x] + B[f]

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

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

/// Of a number that shares no factor with the modulus, by Euclid's algorithm.
int64_t modular_inverse(int64_t number, int64_t modulus) {
  if (modulus == 1 || number % modulus == 1) return 1;
  number %= modulus;
  return modulus - (((modular_inverse(modulus, number) * modulus) - 1) / number);
}

/// One spatial axis of a transposed convolution. Weight `w` takes input `i` to the position
/// `i * stride + w * dilation`, so weights that lie `count` apart reach the same positions. They
/// make up a *phase*, which is numbered by its first weight.
struct Phases {
  explicit Phases(const WindowAxis& window)
      : axis(window),
        grid(std::gcd(axis.stride, axis.dilation)),
        count(axis.stride / grid),
        spacing(axis.dilation / grid) {}

  /// A run of phases that have equally many weights.
  struct Run {
    int64_t first;
    int64_t end;
    int64_t taps;
  };

  int64_t most_taps() const { return ((axis.kernel - 1) / count) + 1; }

  /// Phases with no weight are in none.
  std::vector<Run> runs() const {
    const int64_t longer = axis.kernel - ((most_taps() - 1) * count);
    if (longer == count || most_taps() == 1) return {{0, longer, most_taps()}};
    return {{0, longer, most_taps()}, {longer, count, most_taps() - 1}};
  }

  /// How far the first result of a phase looks back before the input.
  int64_t lead() const { return (most_taps() - 1) * spacing; }

  /// How many of those first results the padding cuts off in every phase.
  int64_t skipped() const {
    const int64_t last_start = spacing == 1 ? 0 : (count - 1) * axis.dilation;
    return std::clamp<int64_t>((axis.before.least() - last_start) / axis.stride, 0, lead());
  }

  /// The convolution that gives a phase, if it has the most taps.
  WindowAxis dense() const {
    const Extent steps = ceil_div(axis.before + axis.input, axis.stride) - skipped();
    return {axis.output, most_taps(), 1, spacing, lead() - skipped(), 0, steps};
  }

  /// The `phase` for which `position - phase * dilation` is a multiple of the stride.
  Expr phase_at(Expr position) const {
    const Expr on_grid = grid == 1 ? position : floordiv(position, grid);
    const int64_t inverse = modular_inverse(spacing, count);
    return floormod(inverse == 1 ? on_grid : floormod(on_grid, count) * inverse, count);
  }

  /// Which result of its phase a position is. It is negative if no input reaches that far back.
  Expr step_at(Expr position) const {
    const Expr behind = spacing == 1 ? position : position - phase_at(position) * axis.dilation;
    return plus(floordiv(behind, axis.stride), -skipped());
  }

  WindowAxis axis;
  int64_t grid;  ///< Only its multiples are reached.
  int64_t count;
  int64_t spacing;  ///< Between the inputs that the weights of a phase take to one position.
};

/// Each phase is an ordinary convolution, so no product is spent on a gap:
///
///     let Taps[p<2, f<4, c<8, r<2]: f32 = W[c, f, p + (1 - r) * 2]
///     let Sum[n<1, p<2, f<4, q<9]: f32 = sum(c<8, r<2; Pad[n, c, q + r] * Taps[p, f, c, r])
///     output Y[n<1, f<4, x<18]: f32 = Sum[n, x % 2, f, x // 2]
///
/// Where phases differ in their number of weights, each number has a sum of its own. To fill them
/// up with zeros would waste products, and spread an infinity or a NaN.
class TransposedConvolution {
 public:
  TransposedConvolution(NodeContext& node, const Value& x, const Value& w)
      : node_(node), w_(w), groups_(read_groups(node, x, w, true)) {
    shape_ = {x.shape[0], element_count(Extents{groups_.count, groups_.filters})};
    for (const WindowAxis& axis : read_transposed_window(node, x, read_kernel(node, w))) {
      shape_.push_back(axis.input);
      dense_.push_back(phases_.emplace_back(axis).dense());
    }
    source_ = padded(node, x, dense_, node.arena().number(x.type, 0));
  }

  Value result() const { return node_.compute(shape_, element_within({})); }

 private:
  using Runs = std::vector<Phases::Run>;
  using Element = std::function<Expr(Indices)>;

  Expr position(Indices i, size_t d) const { return plus(i[d + 2], phases_[d].axis.before); }

  /// Unless a group's filters are a power of two, the groups lie differently in each vector.
  bool has_group_axis() const {
    return groups_.count > 1 && !groups_.filters.is_open() && groups_.filters.most() > 2 &&
           !std::has_single_bit(static_cast<uint64_t>(groups_.filters.most()));
  }

  /// For the positions whose phases along the first axes are in `runs`.
  Element element_within(const Runs& runs) const {
    const size_t d = runs.size();
    if (d == phases_.size()) return element_of(runs);
    const Phases& own = phases_[d];
    Element element = [this](Indices) { return node_.arena().number(w_.type, 0); };
    for (const Phases::Run& run : own.runs() | std::views::reverse) {
      const Element inside = element_within(joined(runs, {run}));
      if (run.end == own.count) {
        element = inside;
        continue;
      }
      element = [=, this](Indices i) {
        return select(lt(own.phase_at(position(i, d)), run.end), inside(i), element(i));
      };
    }
    return element;
  }

  Element element_of(const Runs& runs) const {
    return [this, runs, sum = sum_of(runs)](Indices i) {
      Expr is_reached = node_.arena().boolean(true);
      std::vector<Expr> phase = {i[0]};
      std::vector<Expr> step = {i[1]};
      if (has_group_axis())
        step = {floordiv(i[1], groups_.filters), floormod(i[1], groups_.filters)};
      for (size_t d = 0; d < runs.size(); ++d) {
        const Phases& own = phases_[d];
        const Expr at = position(i, d);
        phase.push_back(plus(own.phase_at(at), -runs[d].first));
        step.push_back(own.step_at(at));
        if (own.grid > 1) is_reached = both(is_reached, eq(floormod(at, own.grid), 0));
        if (own.spacing > 1) {
          is_reached = both(is_reached, ge(step.back(), 0));
          step.back() = clamped_index(step.back(), dense_[d].output);
        }
      }
      const Expr value = sum[joined(phase, step)];
      return is_reached.is(1) ? value : select(is_reached, value, 0);
    };
  }

  /// Shaped [batch, phases..., filters, steps...]. The filters may be [groups, filters].
  Value sum_of(const Runs& runs) const {
    const size_t rank = runs.size();
    Extents outer;
    Extents terms = {groups_.channels};
    for (const Phases::Run& run : runs) {
      outer.push_back(run.end - run.first);
      terms.push_back(run.taps);
    }
    outer = joined(outer,
                   has_group_axis() ? Extents{groups_.count, groups_.filters} : Extents{shape_[1]});
    const size_t first_term = outer.size();
    const auto channel = [&](Expr group_or_filter, Expr within) {
      return has_group_axis() ? group_or_filter * groups_.channels + within
                              : groups_.channel(group_or_filter, within);
    };
    const Value weights = node_.compute(joined(outer, terms), [&](Indices i) {
      const Expr filter = i[first_term - 1];
      const bool is_own = groups_.count == 1 || has_group_axis();
      std::vector<Expr> place = {channel(i[rank], i[first_term]),
                                 is_own ? filter : floormod(filter, groups_.filters)};
      for (size_t d = 0; d < rank; ++d) {
        const Expr tap = node_.arena().index(runs[d].taps - 1) - i[first_term + 1 + d];
        place.push_back(plus(i[d], runs[d].first) + times(tap, phases_[d].count));
      }
      return w_[place];
    });
    const Extents shape = joined(joined({shape_[0]}, outer), output_extents(dense_));
    return node_.reduce(shape, Reducer::Sum, terms, [&](Indices i, Indices r) {
      std::vector<Expr> taps(rank);
      for (size_t d = 0; d < rank; ++d) taps[d] = plus(r[d + 1], dense_[d].kernel - runs[d].taps);
      return source_[joined({i[0], channel(i[rank + 1], r[0])},
                            window_positions(dense_, i.subspan(first_term + 1), taps))] *
             weights[joined(slice_of(i, 1, first_term + 1), slice_of(r, 0))];
    });
  }

  NodeContext& node_;
  Value w_;
  Groups groups_;
  Extents shape_;
  std::vector<Phases> phases_;
  Window dense_;
  Value source_;
};

Outputs conv_transpose(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const Value w = node.input_like(1, 0);
  return with_bias(node, TransposedConvolution(node, x, w).result(), w);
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
  // The cells of a row are summed by the phases of its stride, since within one phase neighbours
  // come from neighbouring windows.
  const WindowAxis& row = window.back();
  const size_t last = image.rank() - 1;
  const int64_t phases = std::max<int64_t>(std::min(row.stride, plane.back().most()), 1);
  const Extents by_phase =
      joined(slice_of(image.shape, 0, last), {phases, ceil_div(plane.back(), row.stride)});
  const Value sums = node.reduce(by_phase, Reducer::Sum, kernel, [&](Indices i, Indices r) {
    Expr is_covered = arena.boolean(true);
    std::vector<Expr> place;
    const auto start_along = [&](size_t d) {
      return plus(i[d + 2], window[d].before) - times(r[d], window[d].dilation);
    };
    for (size_t d = 0; d + 1 < window.size(); ++d) {
      place.push_back(clamped_index(floordiv(start_along(d), window[d].stride), window[d].output));
      is_covered = both(is_covered, eq(place.back() * window[d].stride, start_along(d)));
    }
    const Expr start = start_along(window.size() - 1);
    place.push_back(i.back() + floordiv(start, row.stride));
    const std::array source = {i[0], plus(times(i[1], taps), flattened(arena, r, kernel)),
                               flattened(arena, place, windows)};
    return select(
        both(is_covered, eq(floormod(start, row.stride), 0)),
        select(both(ge(place.back(), 0), lt(place.back(), row.output)), columns[source], 0), 0);
  });
  return {node.compute(image.shape, [&](Indices i) {
    return sums[joined(slice_of(i, 0, last),
                       {floormod(i[last], phases), floordiv(i[last], row.stride)})];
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
