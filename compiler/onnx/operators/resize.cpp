// One axis at a time. Where each output lies, and what its taps weigh, is worked out in f64 in
// tensors of their own, which are folded unless `roi` is an input of the model.
//
// let Place[x<8]: f64 = (f64(x) + 0.5) / 2.0 - 0.5
// let Tap[x<8, r<2]: i64 = i64(floor(Place[x])) + i64(r)
// let Weight[x<8, r<2]: f32 = f32(max(1.0 - abs(f64(Tap[x, r]) - Place[x]), 0.0))
// output Y[x<8]: f32 = sum(r<2; X[min(max(index(Tap[x, r]), 0), 3)] * Weight[x, r])

#include "onnx/operators/resize.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reduction.h"

namespace tilesmith {
namespace {

/// An f32 that the node gives, or else the ratio of two extents. Rounding 18/14 first would put the
/// output 9 just short of the cell 7.
struct Scale {
  Extent numerator = 1;
  Extent denominator = 1;
  std::optional<double> given = {};

  bool is_one() const { return given ? *given == 1 : numerator == denominator; }
  double applied_to(const Extent& extent) const {
    const auto number = [](const Extent& e) { return static_cast<double>(e.fixed()); };
    return given ? number(extent) * *given
                 : number(extent) * number(numerator) / number(denominator);
  }
  double value() const { return applied_to(1); }
  /// The f32 for 0.2 is a little more, so in f64 the output 1 would fall just short of the cell 5.
  /// Runtimes divide in f32. Where that gives the edge or the middle of a cell, so does this.
  Expr undone(Expr place) const {
    if (!given) return quotient(place * denominator, numerator);
    const Expr exact = quotient(place, literal_like(place, *given));
    const Expr rounded = cast(Type::F64, cast(Type::F32, exact));
    const Expr is_on_boundary = eq(make(Op::Floor, {rounded * 2}), rounded * 2);
    return select(both(is_on_boundary, lt(make(Op::Abs, {exact}), 1 << 22)), rounded, exact);
  }
};

struct ResizedAxis {
  size_t axis;
  Extent input;
  Extent output;
  Scale scale;
  Expr start = {};  ///< Of the region of interest, as a share of the input.
  Expr end = {};
};

struct Sampling {
  std::string_view mode;
  std::string_view coordinates;
  std::string_view rounding;
  double cubic_a;
  bool antialias;
  bool exclude_outside;
  double extrapolation;

  bool crops() const { return coordinates == "tf_crop_and_resize"; }
};

Sampling read_sampling(NodeContext& node) {
  const std::string_view mode = node.choice("mode", {"nearest", "linear", "cubic"});
  if (node.opset() < 11) return {.mode = mode, .coordinates = "asymmetric"};
  return {.mode = mode,
          .coordinates = node.choice(
              "coordinate_transformation_mode",
              {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
               "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
          .rounding = node.choice("nearest_mode",
                                  {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
          .cubic_a = node.real("cubic_coeff_a", -0.75),
          .antialias = node.flag("antialias"),
          .exclude_outside = node.flag("exclude_outside"),
          .extrapolation = node.real("extrapolation_value", 0)};
}

/// An empty tensor stands for an input that is left out.
bool is_given(NodeContext& node, size_t place) {
  return node.has_input(place) && element_count(node.input(place).shape) != 0;
}

void require_list(const Value& list, std::string_view name, size_t length) {
  if (equate(list.shape, {static_cast<int64_t>(length)})) return;
  throw InputError(fmt::format("`{}` needs {} values, but is {}", name, length, to_string(list)));
}

int64_t whole_extent(double extent) {
  if (extent >= 0 && extent <= max_elements) return static_cast<int64_t>(extent);
  throw InputError(fmt::format("an axis cannot take the extent {}", extent));
}

/// In f32, as the scale is: 0.7 is a little less than 7/10, but is meant to take 10 to 7.
Extent scaled_extent(NodeContext& node, const Extent& input, const Scale& scale) {
  if (!input.is_open()) return whole_extent(round_to(Type::F32, scale.applied_to(input)));
  const double factor = *scale.given;
  if (factor == std::floor(factor)) return input * whole_extent(factor);
  if (int exponent = 0; std::frexp(factor, &exponent) == 0.5)
    return input / whole_extent(1 / factor);
  const Expr exact = node.arena().floating(Type::F64, factor) * input;
  return node.extent_of(cast(Type::I64, cast(Type::F32, exact)),
                        input * whole_extent(std::ceil(factor)));
}

void scale_by(NodeContext& node, std::span<ResizedAxis> axes, const Array& scales) {
  for (int64_t k = 0; ResizedAxis& axis : axes) {
    const double scale = scales.float_at(k++);
    if (!(scale > 0)) throw InputError(fmt::format("the scale {} is not positive", scale));
    axis.scale = {.given = scale};
    axis.output = scaled_extent(node, axis.input, axis.scale);
  }
}

void scale_to(std::span<ResizedAxis> axes, const Extents& sizes, std::string_view policy) {
  for (size_t k = 0; ResizedAxis& axis : axes) {
    axis.output = sizes[k++];
    if (!axis.output.is_open()) whole_extent(static_cast<double>(axis.output.fixed()));
    if (axis.input != 0) axis.scale = {axis.output, axis.input};
  }
  if (policy == "stretch") return;
  const auto [least, most] =
      std::ranges::minmax(axes, {}, [](const ResizedAxis& axis) { return axis.scale.value(); });
  for (ResizedAxis& axis : axes) {
    axis.scale = (policy == "not_larger" ? least : most).scale;
    axis.output = whole_extent(std::round(axis.scale.applied_to(axis.input)));
  }
}

std::vector<ResizedAxis> read_axes(NodeContext& node, const Value& x, const Sampling& sampling) {
  const Integers listed = node.attribute<Integers>("axes").value_or(first_axes(x.rank()));
  axes_in(listed, x.rank());
  std::vector<ResizedAxis> axes;
  for (const int64_t named : listed) {
    const size_t axis = axis_in(named, x.rank());
    axes.push_back({.axis = axis, .input = x.shape[axis]});
  }
  const size_t scales = node.opset() < 11 ? 1 : 2;
  const std::string_view policy =
      node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (is_given(node, scales) == is_given(node, 3)) {
    throw InputError("it needs either `scales` or `sizes`");
  }
  if (is_given(node, scales)) {
    require_list(node.input(scales), "scales", axes.size());
    scale_by(node, axes, node.values_of(scales, Domain::Float));
  } else {
    require_list(node.input(3), "sizes", axes.size());
    scale_to(axes, node.extents_of(3), policy);
  }

  const bool has_region = node.opset() >= 11 && is_given(node, 1);
  if (!sampling.crops()) return axes;
  if (has_region) require_list(node.input(1), "roi", 2 * axes.size());
  const auto bound = [&](size_t place, double fallback) {
    if (!has_region) return node.arena().floating(Type::F64, fallback);
    const std::array at = {node.arena().index(static_cast<int64_t>(place))};
    return as_type(Type::F64, node.input(1, Domain::Float)[at]);
  };
  for (size_t k = 0; k < axes.size(); ++k) {
    axes[k].start = bound(k, 0);
    axes[k].end = bound(axes.size() + k, 1);
  }
  return axes;
}

/// Where in the input the output `x`, an f64, lies.
Expr place_of(Expr x, const ResizedAxis& axis, std::string_view coordinates) {
  const auto number = [&](double value) { return literal_like(x, value); };
  const auto middle = [&](const Extent& extent) { return (extent - 1).beside(x) * number(0.5); };
  const auto unless_alone = [&](Expr place, Expr alone) {
    if (!axis.output.is_open()) return axis.output == 1 ? alone : place;
    return select(gt(axis.output.length(x.arena()), 1), place, alone);
  };
  const Expr center = axis.scale.undone(x + number(0.5));
  if (coordinates == "asymmetric") return axis.scale.undone(x);
  if (coordinates == "tf_half_pixel_for_nn") return center;
  if (coordinates == "tf_crop_and_resize") {
    return unless_alone(quotient(x * (axis.end - axis.start) * (axis.input - 1), axis.output - 1) +
                            axis.start * (axis.input - 1),
                        (axis.start + axis.end) * middle(axis.input));
  }
  if (coordinates == "half_pixel_symmetric")
    return axis.scale.undone(x - middle(axis.output)) + middle(axis.input);
  if (coordinates == "align_corners")
    return unless_alone(quotient(x * (axis.input - 1), axis.output - 1), number(0));
  if (coordinates != "half_pixel") return unless_alone(center - number(0.5), number(0));
  return center - number(0.5);
}

Expr nearest_cell(Expr place, const ResizedAxis& axis, std::string_view rounding) {
  // Opset 10 has no say in it. Its runtimes round down when enlarging, and up when shrinking.
  if (rounding.empty()) rounding = axis.scale.value() < 1 ? "ceil" : "floor";
  // A tie that the scale's rounding has moved is still one, as in ONNX Runtime.
  const Expr half = literal_like(place, axis.scale.given ? 0.500001 : 0.5);
  if (rounding == "round_prefer_floor") return make(Op::Ceil, {place - half});
  if (rounding == "round_prefer_ceil") return make(Op::Floor, {place + half});
  return make(rounding == "floor" ? Op::Floor : Op::Ceil, {place});
}

Expr read_at(const Value& x, Indices i, const ResizedAxis& axis, Expr cell) {
  return x[with_index(i, axis.axis, clamped_index(cell, axis.input))];
}

/// How often each cell is repeated, if that is all that happens. Otherwise 0.
int64_t repeats_of(const ResizedAxis& axis, const Sampling& sampling) {
  constexpr double most = 64;
  const Scale& scale = axis.scale;
  if (!scale.given && (scale.numerator.is_open() || scale.denominator.is_open())) return 0;
  const double factor = scale.value();
  if (factor != std::floor(factor) || factor < 2 || factor > most) return 0;
  const bool keeps_to_cells =
      sampling.coordinates == "asymmetric"
          ? sampling.rounding.empty() || sampling.rounding == "floor"
          : sampling.coordinates.ends_with("half_pixel") && sampling.rounding.starts_with("round");
  const auto repeats = static_cast<int64_t>(factor);
  return keeps_to_cells && axis.output == axis.input * repeats ? repeats : 0;
}

Value pick_nearest(NodeContext& node, const Value& x, const Extents& shape, const ResizedAxis& axis,
                   const Value& place, const Sampling& sampling) {
  if (const int64_t repeats = repeats_of(axis, sampling); repeats > 0) {
    return node.compute(shape, [&](Indices i) {
      return x[with_index(i, axis.axis, floordiv(i[axis.axis], repeats))];
    });
  }
  const Value cell = node.compute(place.shape, [&](Indices i) {
    return cast(Type::I64, nearest_cell(place[i], axis, sampling.rounding));
  });
  return node.compute(
      shape, [&](Indices i) { return read_at(x, i, axis, cell[i.subspan(axis.axis, 1)]); });
}

Value interpolate(NodeContext& node, const Value& x, const Extents& shape, const ResizedAxis& axis,
                  const Value& place, const Sampling& sampling) {
  const double squeeze = sampling.antialias ? std::min(axis.scale.value(), 1.0) : 1;
  const int64_t radius = whole_extent(std::ceil((sampling.mode == "linear" ? 1 : 2) / squeeze));
  const Extents taps = {2 * radius};
  const Extents table = joined(place.shape, taps);
  const Value cell = node.compute(table, [&](Indices i) {
    return cast(Type::I64, make(Op::Floor, {place[i.first(1)]})) +
           cast(Type::I64, plus(i[1], 1 - radius));
  });
  Value weight = node.compute(table, [&](Indices i) {
    const Expr distance = make(Op::Abs, {cast(Type::F64, cell[i]) - place[i.first(1)]});
    const Expr rough = interpolation_weight(distance * literal_like(distance, squeeze),
                                            sampling.mode == "cubic", sampling.cubic_a);
    // A cell at the very end of the filter has no weight, though f64 may leave it 1e-16.
    const Expr share = select(lt(make(Op::Abs, {rough}), literal_like(rough, 1e-12)),
                              literal_like(rough, 0), rough);
    if (!sampling.exclude_outside) return share;
    return select(both(ge(cell[i], 0), lt(cell[i], axis.input)), share, 0);
  });
  if (squeeze < 1 || sampling.exclude_outside) {
    const Value total = reduce_axes(node, weight, Reducer::Sum, {false, true}, false);
    weight = node.compute(table, [&](Indices i) {
      const Expr sum = total[i.first(1)];
      return select(ne(sum, 0), quotient(weight[i], sum), 0);
    });
  }
  weight = node.converted(weight, x.type);
  return node.reduce(shape, Reducer::Sum, taps, [&](Indices i, Indices r) {
    const std::array tap = {i[axis.axis], r[0]};
    // A weight of 0 must not turn an infinite neighbour into NaN. The condition reads the cell, so
    // that its load needs no guard.
    const Expr value = read_at(x, i, axis, cell[tap]);
    const Expr is_finite = lt(make(Op::Abs, {value}), literal_like(value, HUGE_VAL));
    return select(either(ne(weight[tap], 0), is_finite), value * weight[tap], 0);
  });
}

Outputs resize(NodeContext& node) {
  const Value x = node.input(0);
  const Sampling sampling = read_sampling(node);
  const bool blends = sampling.mode != "nearest";
  Value y = blends && !is_float(x.type) ? node.converted(x, Type::F64) : x;
  std::vector<std::pair<ResizedAxis, Value>> places;
  for (const ResizedAxis& axis : read_axes(node, x, sampling)) {
    if (axis.scale.is_one() && axis.output == axis.input && !sampling.crops()) continue;
    if (!ensure_at_most(min(axis.output, 1), axis.input)) {
      throw InputError(fmt::format("axis {} of {} has nothing to resize", axis.axis, to_string(x)));
    }
    const Value place = node.compute({axis.output}, [&](Indices i) {
      return place_of(cast(Type::F64, i[0]), axis, sampling.coordinates);
    });
    Extents shape = y.shape;
    shape[axis.axis] = axis.output;
    y = element_count(shape) == 0
            ? node.zeros(y.type, shape)
            : (blends ? interpolate : pick_nearest)(node, y, shape, axis, place, sampling);
    places.emplace_back(axis, place);
  }
  if (!sampling.crops() && y.type == x.type) return {y};
  return {node.compute(y.shape, [&](Indices i) {
    const Expr value = y.type == x.type ? y[i] : cast(x.type, make(Op::Rint, {y[i]}));
    if (!sampling.crops()) return value;
    Expr within = node.arena().boolean(true);
    for (const auto& [axis, place] : places) {
      const Expr at = place[i.subspan(axis.axis, 1)];
      within = both(within, both(ge(at, 0), le(at, axis.input - 1)));
    }
    return select(within, value,
                  as_type(x.type, node.arena().floating(Type::F32, sampling.extrapolation)));
  })};
}

/// What became `Resize` in opset 10.
Outputs upsample(NodeContext& node) {
  const auto listed = [&] {
    return node.apply(
        "Constant", {},
        {{"value_floats", required(node.attribute<std::vector<double>>("scales"), "scales")}});
  };
  return {node.apply("Resize", {node.input(0), node.opset() < 9 ? listed() : node.input(1)},
                     node.attributes({"mode"}), 10)};
}

using enum OnnxOperator::Halves;

constexpr auto resize_family = std::to_array<OnnxOperator>({
    {"Resize", resize, InF32},
    {"Upsample", upsample},
});

}  // namespace

Expr interpolation_weight(Expr distance, bool is_cubic, double a) {
  const auto number = [&](double value) { return literal_like(distance, value); };
  if (!is_cubic) return max(number(1) - distance, 0);
  const Expr near = min(distance, 1);
  const Expr far = min(max(distance, 1), 2);
  // Each piece is 0 where the other applies.
  return (near - 1) * ((number(a + 2) * near - 1) * near - 1) +
         number(a) * (far - 1) * raised(far - 2, 2);
}

std::span<const OnnxOperator> resize_operators() {
  return resize_family;
}

}  // namespace tilesmith
