// let Scale[c<8]: f32 = Gamma[c] / sqrt(Variance[c] + 0.00001)
// let Shift[c<8]: f32 = Beta[c] - Mean[c] * Scale[c]
// output Y[n<1, c<8, x<5]: f32 = X[n, c, x] * Scale[c] + Shift[c]

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "graph/operators.h"
#include "graph/operators/indexing.h"
#include "graph/operators/reduction.h"
#include "graph/operators/reshape.h"

namespace tilesmith {
namespace {

/// Over the reduced axes, which stay with the extent 1.
struct Moments {
  Value mean;
  Value variance;
};

Moments moments_of(NodeContext& node, const Value& x, const std::vector<bool>& reduced) {
  const Value mean = mean_of(node, x, reduced, true);
  const Value square = node.compute(
      x.shape, [&](Indices i) { return raised(x[i] - broadcast(mean, x.shape, i), 2); });
  return {mean, mean_of(node, square, reduced, true)};
}

Expr deviation(Expr variance, double epsilon) {
  return make(Op::Sqrt, {variance + literal_like(variance, epsilon)});
}

Value inverse_deviation(NodeContext& node, const Value& variance) {
  const double epsilon = node.real("epsilon", 1e-5);
  return node.compute(variance.shape, [&](Indices i) {
    return quotient(literal_like(variance[i], 1), deviation(variance[i], epsilon));
  });
}

struct Standardized {
  Value values;
  Value mean;
  Value inverse_deviation;
};

/// With the mean 0 and the variance 1 over the axes from `axis` on.
Standardized standardize(NodeContext& node, const Value& x, size_t axis) {
  const auto [mean, variance] = moments_of(node, x, axes_between(axis, x.rank(), x.rank()));
  const Value factor = inverse_deviation(node, variance);
  const Value values = node.compute(x.shape, [&](Indices i) {
    return (x[i] - broadcast(mean, x.shape, i)) * broadcast(factor, x.shape, i);
  });
  return {values, mean, factor};
}

/// `x` in the type that its statistics are taken in: f32, or f64 if it or `stash_type` is that.
Value stashed(NodeContext& node, const Value& x) {
  const bool is_double = node.type("stash_type", Type::F32) == Type::F64;
  return is_double ? node.converted(x, Type::F64) : node.widened(x);
}

/// The input at `place`, which has one value for each of `channels`, in the type of `x`.
Value per_channel(NodeContext& node, size_t place, const Value& x, const Shape& channels) {
  const Value value = node.input(place, Domain::Float);
  if (value.shape != channels) {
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
  const Shape channels = slice_of(x.shape, 1, node.flag("spatial", true) ? 2 : x.rank());
  const Value gamma = per_channel(node, 1, x, channels);
  const Value beta = per_channel(node, 2, x, channels);
  Moments moments = {per_channel(node, 3, x, channels), per_channel(node, 4, x, channels)};
  const double epsilon = node.real("epsilon", 1e-5);
  const double momentum = node.real("momentum", 0.9);

  Outputs statistics;
  if (is_training(node)) {
    std::vector<bool> others = axes_between(1, 1 + channels.size(), x.rank());
    others.flip();
    const auto [mean, variance] = moments_of(node, x, others);
    const Moments old = std::exchange(
        moments, {reshaped(node, mean, channels), reshaped(node, variance, channels)});
    const auto running = [&](const Value& before, const Value& now) {
      return node.compute(channels, [&](Indices c) {
        return before[c] * literal_like(now[c], momentum) +
               now[c] * literal_like(now[c], 1 - momentum);
      });
    };
    statistics = {running(old.mean, moments.mean), running(old.variance, moments.variance)};
    if (node.opset() < 14) statistics = joined(statistics, {moments.mean, moments.variance});
    for (Value& value : statistics) value = node.converted(value, node.input(3).type);
  }

  const Value scale = node.compute(channels, [&](Indices c) {
    return quotient(gamma[c], deviation(moments.variance[c], epsilon));
  });
  const Value shift =
      node.compute(channels, [&](Indices c) { return beta[c] - moments.mean[c] * scale[c]; });
  const Value y = node.compute(x.shape, [&](Indices i) {
    const Indices c = i.subspan(1, channels.size());
    return x[i] * scale[c] + shift[c];
  });
  return joined({reshaped(node, node.converted(y, given.type), given.shape)}, statistics);
}

/// `x` times input 1 plus input 2, which have `count` values each. Adjacent channels share one.
Value scaled_by_channel(NodeContext& node, const Value& x, int64_t count) {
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
  if (groups < 1 || x.shape[1] % groups != 0) {
    throw InputError(fmt::format("{} groups do not fit the channels of {}", groups, to_string(x)));
  }
  const Shape grouped = joined({x.shape[0], groups, x.shape[1] / groups}, slice_of(x.shape, 2));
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
  const Type stash = node.type("stash_type", Type::F32);
  return {y, node.converted(mean, stash), node.converted(factor, stash)};
}

Outputs rms_normalization(NodeContext& node) {
  const Value x = stashed(node, node.input(0, Domain::Float));
  const Value scale = node.input(1, Domain::Float);
  const size_t axis = axis_in(node.integer("axis", -1), x.rank());
  const Value square = node.compute(x.shape, [&](Indices i) { return x[i] * x[i]; });
  const Value factor =
      inverse_deviation(node, mean_of(node, square, axes_between(axis, x.rank(), x.rank()), true));
  const Type type = scale.type == Type::F64 ? scale.type : x.type;
  return {node.compute(x.shape, [&](Indices i) {
    const Expr normalized = as_type(type, x[i] * broadcast(factor, x.shape, i));
    return as_type(scale.type, normalized * as_type(type, broadcast(scale, x.shape, i)));
  })};
}

Outputs lp_normalization(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const size_t axis = axis_in(node.integer("axis", -1), x.rank());
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) throw InputError(fmt::format("`p` is {}, and not 1 or 2", p));
  const Value terms = node.compute(
      x.shape, [&](Indices i) { return p == 1 ? make(Op::Abs, {x[i]}) : x[i] * x[i]; });
  const Value sum =
      reduce_axes(node, terms, Reducer::Sum, axes_between(axis, axis + 1, x.rank()), true);
  return {node.compute(x.shape, [&](Indices i) {
    const Expr total = broadcast(sum, x.shape, i);
    return select(ne(total, 0), quotient(x[i], p == 1 ? total : make(Op::Sqrt, {total})), 0);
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

  const int64_t channels = x.shape[1];
  const int64_t before = std::min((size - 1) / 2, channels);
  const int64_t after = std::min(size / 2, channels);
  const Value sum =
      node.reduce(x.shape, Reducer::Sum, {before + 1 + after}, [&](Indices i, Indices r) {
        std::vector<Expr> source = slice_of(i, 0);
        source[1] = plus(i[1] + r[0], -before);
        return select(both(ge(source[1], 0), lt(source[1], channels)), raised(x[source], 2), 0);
      });
  return {node.compute(x.shape, [&](Indices i) {
    return quotient(x[i],
                    raised(sum[i] * literal_like(x[i], weight) + literal_like(x[i], bias), beta));
  })};
}

using enum OnnxOperator::Halves;

constexpr auto family = std::to_array<OnnxOperator>({
    {"BatchNormalization", batch_normalization},
    {"GroupNormalization", group_normalization, InF32},
    {"InstanceNormalization", instance_normalization, InF32},
    {"LayerNormalization", layer_normalization},
    {"LpNormalization", lp_normalization, InF32},
    {"LRN", local_response_normalization, InF32},
    {"RMSNormalization", rms_normalization},
});

}  // namespace

std::span<const OnnxOperator> normalization_operators() {
  return family;
}

}  // namespace tilesmith
