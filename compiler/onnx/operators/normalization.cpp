// let Scale[c<8]: f32 = Gamma[c] / sqrt(Variance[c] + 0.00001)
// output Y[n<1, c<8, x<5]: f32 = (X[n, c, x] - Mean[c]) * Scale[c] + Beta[c]

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reduction.h"
#include "onnx/operators/reshape.h"
#include "onnx/operators/scaling.h"

namespace tilesmith {
namespace {

/// Over the reduced axes, which stay with the extent 1.
struct Moments {
  CorrectedMean mean;
  Value variance;
};

Moments moments_of(NodeContext& node, const Extents& shape, const std::vector<bool>& reduced,
                   const Term& element) {
  const CorrectedMean mean(node, shape, reduced, element);
  return {mean, mean_of(node, shape, reduced, true,
                        [&](Indices i) { return raised(mean.centered(element(i), shape, i), 2); })};
}

/// The rows of a tensor, scaled so that their squares fit.
struct ScaledRows {
  ScaledRows(NodeContext& node, const Value& values, size_t axis)
      : ScaledRows(node, values, axes_between(axis, values.rank(), values.rank())) {}
  ScaledRows(NodeContext& node, const Value& values, const std::vector<bool>& axes)
      : ScaledRows(node, values, axes, scale_for_squares(node, values, axes, Scaling::Down)) {}
  ScaledRows(NodeContext& node, Value values, std::vector<bool> axes, Value factors)
      : x(std::move(values)),
        reduced(std::move(axes)),
        scale(std::move(factors)),
        epsilon(node.real("epsilon", 1e-5)) {}

  Expr operator()(Indices i) const { return x[i] * broadcast(scale, x.shape, i); }

  /// For the scaled rows, whose epsilon vanishes. Only a variance of 0 needs any.
  Value inverse_deviation(NodeContext& node, const Value& variance) const {
    return node.compute(variance.shape, [&](Indices i) {
      const auto number = [&](double value) { return literal_like(variance[i], value); };
      const double least = std::min<double>(epsilon, x.type == Type::F64 ? DBL_MIN : FLT_MIN);
      const Expr added = select(eq(scale[i], 1), number(epsilon), number(least));
      return quotient(number(1), make(Op::Sqrt, {variance[i] + added}));
    });
  }

  Value x;
  std::vector<bool> reduced;
  Value scale;
  double epsilon;
};

struct Standardized {
  Value values;
  Value mean;
  Value inverse_deviation;
};

/// With the mean 0 and the variance 1 over the axes from `axis` on. The statistics are left out
/// unless the node has outputs for them.
Standardized standardize(NodeContext& node, const Value& x, size_t axis) {
  const ScaledRows rows(node, x, axis);
  const Moments moments = moments_of(node, x.shape, rows.reduced, rows);
  const Value factor = rows.inverse_deviation(node, moments.variance);
  const Value values = node.compute(x.shape, [&](Indices i) {
    return moments.mean.centered(rows(i), x.shape, i) * broadcast(factor, x.shape, i);
  });
  if (node.output_count() == 1) return {.values = values};
  return {values,
          node.compute(factor.shape,
                       [&](Indices i) { return quotient(moments.mean(i), rows.scale[i]); }),
          node.compute(factor.shape, [&](Indices i) {
            return select(eq(moments.variance[i], 0),
                          literal_like(factor[i], 1 / std::sqrt(rows.epsilon)),
                          factor[i] * rows.scale[i]);
          })};
}

/// `x` in the type that its statistics are taken in: f32, or f64 if it or `stash_type` is that.
Value stashed(NodeContext& node, const Value& x) {
  const bool is_double = node.type("stash_type", Type::F32) == Type::F64;
  return is_double ? node.converted(x, Type::F64) : node.widened(x);
}

/// The input at `place`, which has one value for each of `channels`, in the type of `x`.
Value per_channel(NodeContext& node, size_t place, const Value& x, const Extents& channels) {
  const Value value = node.input(place, Domain::Float);
  if (!equate(value.shape, channels)) {
    throw InputError(fmt::format("input {} is {}, which does not fit the channels of {}", place,
                                 to_string(value), to_string(x)));
  }
  return node.converted(value, x.type);
}

bool is_training(NodeContext& node) {
  if (node.opset() >= 14) return node.flag("training_mode");
  return node.opset() < 7 ? !node.flag("is_test") : node.has_output(1);
}

Outputs batch_normalization(NodeContext& node) {
  const Value given = node.input(0, Domain::Float);
  require_rank(given, 1);
  const Value x =
      node.widened(given.rank() > 1 ? given : reshaped(node, given, {given.shape[0], 1}));
  // Without `spatial`, each element of a sample has statistics of its own.
  const Extents channels = slice_of(x.shape, 1, node.flag("spatial", true) ? 2 : x.rank());
  const Value gamma = per_channel(node, 1, x, channels);
  const Value beta = per_channel(node, 2, x, channels);
  const Value mean = per_channel(node, 3, x, channels);
  const Value variance = per_channel(node, 4, x, channels);
  const double momentum = node.real("momentum", 0.9);
  const auto channel = [&](Indices i) { return i.subspan(1, channels.size()); };
  const auto normalized = [&](const Term& centered, const Term& scale_of) {
    const Value scale = node.compute(channels, scale_of);
    const Value y = node.compute(
        x.shape, [&](Indices i) { return centered(i) * scale[channel(i)] + beta[channel(i)]; });
    return reshaped(node, node.converted(y, given.type), given.shape);
  };
  if (!is_training(node)) {
    const double epsilon = node.real("epsilon", 1e-5);
    return {normalized([&](Indices i) { return x[i] - mean[channel(i)]; },
                       [&](Indices c) {
                         return quotient(
                             gamma[c],
                             make(Op::Sqrt, {variance[c] + literal_like(gamma[c], epsilon)}));
                       })};
  }

  std::vector<bool> others = axes_between(1, 1 + channels.size(), x.rank());
  others.flip();
  const ScaledRows rows(node, x, others);
  const Moments moments = moments_of(node, x.shape, others, rows);
  const Value factor = reshaped(node, rows.inverse_deviation(node, moments.variance), channels);
  const auto unscaled = [&](const Term& statistic) {
    return reshaped(node,
                    node.compute(rows.scale.shape,
                                 [&](Indices i) { return quotient(statistic(i), rows.scale[i]); }),
                    channels);
  };
  const Value own_mean = unscaled([&](Indices i) { return moments.mean(i); });
  const Value own_variance =
      unscaled([&](Indices i) { return quotient(moments.variance[i], rows.scale[i]); });
  const auto updated = [&](const Value& before, const Value& own) {
    return node.compute(channels, [&](Indices c) {
      return before[c] * literal_like(before[c], momentum) +
             own[c] * literal_like(before[c], 1 - momentum);
    });
  };
  Outputs statistics = {updated(mean, own_mean), updated(variance, own_variance)};
  if (node.opset() < 14) statistics = joined(statistics, {own_mean, own_variance});
  for (Value& value : statistics) value = node.converted(value, node.input(3).type);
  return joined({normalized([&](Indices i) { return moments.mean.centered(rows(i), x.shape, i); },
                            [&](Indices c) { return gamma[c] * factor[c]; })},
                statistics);
}

/// `x` times input 1 plus input 2, which have `count` values each. Adjacent channels share one.
Value scaled_by_channel(NodeContext& node, const Value& x, const Extent& count) {
  const Value scale = per_channel(node, 1, x, {count});
  const Value bias = per_channel(node, 2, x, {count});
  return node.compute(x.shape, [&](Indices i) {
    const std::array c = {count == x.shape[1] ? i[1] : floordiv(i[1], x.shape[1] / count)};
    return x[i] * scale[c] + bias[c];
  });
}

Outputs instance_normalization(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  require_rank(x, 2);
  return {scaled_by_channel(node, standardize(node, x, 2).values, x.shape[1])};
}

Outputs group_normalization(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  require_rank(x, 2);
  const int64_t groups = required(node.attribute<int64_t>("num_groups"), "num_groups");
  if (!divides(groups, x.shape[1])) {
    throw InputError(fmt::format("{} groups do not fit the channels of {}", groups, to_string(x)));
  }
  const Extents grouped = joined({x.shape[0], groups, x.shape[1] / groups}, slice_of(x.shape, 2));
  const Value values = standardize(node, reshaped(node, stashed(node, x), grouped), 2).values;
  // Before opset 21 a whole group has one scale and one bias.
  const Value y = scaled_by_channel(node, reshaped(node, values, x.shape),
                                    node.opset() < 21 ? groups : x.shape[1]);
  return {node.converted(y, x.type)};
}

Outputs layer_normalization(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const auto [values, mean, factor] =
      standardize(node, stashed(node, x), axis_in(node.integer("axis", -1), x.rank()));
  const Value y = node.compute(x.shape, [&](Indices i) {
    const auto operand = [&](size_t place) {
      return as_type(values.type, broadcast(node.input_like(place, 0), x.shape, i));
    };
    const Expr scaled = values[i] * operand(1);
    return as_type(x.type, node.has_input(2) ? scaled + operand(2) : scaled);
  });
  if (node.output_count() == 1) return {y};
  const Type stash = node.type("stash_type", Type::F32);
  return {y, node.converted(mean, stash), node.converted(factor, stash)};
}

Outputs rms_normalization(NodeContext& node) {
  const Value x = stashed(node, node.input(0, Domain::Float));
  const Value scale = node.input(1, Domain::Float);
  const size_t axis = axis_in(node.integer("axis", -1), x.rank());
  const std::vector<bool> reduced = axes_between(axis, x.rank(), x.rank());
  // The plain squares show whether a row needs scaling, and only then is it summed again.
  const Value plain =
      mean_of(node, x.shape, reduced, true, [&](Indices i) { return raised(x[i], 2); });
  const bool fits = node.input(0).type == Type::F16;
  const ScaledRows rows(node, x, reduced, node.compute(plain.shape, [&](Indices i) {
    return fits ? node.arena().number(x.type, 1)
                : scale_for_squares(make(Op::Sqrt, {plain[i]}), Scaling::Down);
  }));
  Value mean = plain;
  if (!fits) {
    const Value again = mean_of(node, x.shape, reduced, true, [&](Indices i) {
      return select(ne(broadcast(rows.scale, x.shape, i), 1), raised(rows(i), 2), 0);
    });
    mean = node.compute(
        plain.shape, [&](Indices i) { return select(eq(rows.scale[i], 1), plain[i], again[i]); });
  }
  const Value factor = rows.inverse_deviation(node, mean);
  const Type type = scale.type == Type::F64 ? scale.type : x.type;
  return {node.compute(x.shape, [&](Indices i) {
    const Expr normalized = as_type(type, rows(i) * broadcast(factor, x.shape, i));
    return as_type(scale.type, normalized * as_type(type, broadcast(scale, x.shape, i)));
  })};
}

/// Not by ONNX's body, which takes the variance as a difference of two large means.
Outputs mean_variance_normalization(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const Integers axes = node.attribute<Integers>("axes").value_or(Integers{0, 2, 3});
  const double epsilon = node.opset() < 29 ? 1e-9 : node.real("epsilon", 1e-9);
  const std::vector<bool> reduced = axes_in(axes.empty() ? first_axes(x.rank()) : axes, x.rank());
  const Value scale = scale_for_squares(node, x, reduced, Scaling::BothWays);
  const auto scaled = [&](Indices i) { return x[i] * broadcast(scale, x.shape, i); };
  const Moments moments = moments_of(node, x.shape, reduced, scaled);
  const Value deviation = node.compute(scale.shape, [&](Indices i) {
    return make(Op::Sqrt, {moments.variance[i]}) + scale[i] * literal_like(scale[i], epsilon);
  });
  return {node.compute(x.shape, [&](Indices i) {
    return quotient(moments.mean.centered(scaled(i), x.shape, i), broadcast(deviation, x.shape, i));
  })};
}

Outputs lp_normalization(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const size_t axis = axis_in(node.integer("axis", -1), x.rank());
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) throw InputError(fmt::format("`p` is {}, and not 1 or 2", p));
  const std::vector<bool> reduced = axes_between(axis, axis + 1, x.rank());
  const Value scale = scale_for_squares(node, x, reduced, Scaling::BothWays);
  const auto scaled = [&](Indices i) { return x[i] * broadcast(scale, x.shape, i); };
  const Value sum = reduce_axes(node, x.shape, Reducer::Sum, reduced, true, [&](Indices i) {
    return p == 1 ? make(Op::Abs, {scaled(i)}) : raised(scaled(i), 2);
  });
  return {node.compute(x.shape, [&](Indices i) {
    const Expr total = broadcast(sum, x.shape, i);
    return select(ne(total, 0), quotient(scaled(i), p == 1 ? total : make(Op::Sqrt, {total})), 0);
  })};
}

Outputs local_response_normalization(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  require_rank(x, 2);
  const int64_t size = required(node.attribute<int64_t>("size"), "size");
  if (size < 1) throw InputError(fmt::format("`size` is {}, which is not positive", size));
  const double weight = node.real("alpha", 1e-4) / static_cast<double>(size);
  const double beta = node.real("beta", 0.75);
  const double bias = node.real("bias", 1);

  const Extent channels = x.shape[1];
  const int64_t before = std::min((size - 1) / 2, channels.most());
  const int64_t after = std::min(size / 2, channels.most());
  const auto over_window = [&](Reducer reducer, const std::function<Expr(Indices, Expr)>& term) {
    return node.reduce(x.shape, reducer, {before + 1 + after}, [&](Indices i, Indices r) {
      const Expr channel = plus(i[1] + r[0], -before);
      return select(both(ge(channel, 0), lt(channel, channels)),
                    term(i, x[with_index(i, 1, channel)]), 0);
    });
  };
  const Value peak =
      over_window(Reducer::Maximum, [](Indices, Expr cell) { return make(Op::Abs, {cell}); });
  const Value scale =
      node.compute(x.shape, [&](Indices i) { return scale_for_squares(peak[i], Scaling::Down); });
  const Value sum =
      over_window(Reducer::Sum, [&](Indices i, Expr cell) { return raised(cell * scale[i], 2); });
  return {node.compute(x.shape, [&](Indices i) {
    const auto number = [&](double value) { return literal_like(x[i], value); };
    const Expr base = sum[i] * number(weight) + number(bias) * scale[i] * scale[i];
    // A high power, and what undoes the scale, may leave the type where the quotient still fits.
    const int steps = beta > 1 ? 2 : 1;
    const Expr power = raised(base, beta / steps);
    const Expr undone = number(std::pow(shrinking_factor(x.type), ((2 * beta) - 1) / steps));
    Expr y = x[i] * scale[i];
    for (int step = 0; step < steps; ++step)
      y = quotient(y, power) * select(eq(scale[i], 1), number(1), undone);
    return y;
  })};
}

using enum OnnxOperator::Halves;

constexpr auto normalization_family = std::to_array<OnnxOperator>({
    {"BatchNormalization", batch_normalization},
    {"GroupNormalization", group_normalization, InF32},
    {"InstanceNormalization", instance_normalization, InF32},
    {"LayerNormalization", layer_normalization},
    {"LpNormalization", lp_normalization, InF32},
    {"LRN", local_response_normalization, InF32},
    {"MeanVarianceNormalization", mean_variance_normalization, InF32},
    {"RMSNormalization", rms_normalization},
});

}  // namespace

std::span<const OnnxOperator> normalization_operators() {
  return normalization_family;
}

}  // namespace tilesmith
