// Operators that draw random numbers. Each element's number follows from a seed, its offset and the
// trips of the loops around it, so a model gives the same results on every run, target and number
// of threads.

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "support/choices.h"

namespace tilesmith {
namespace {

/// Widynski's counter-based generator, "Squares".
class Noise {
 public:
  Noise(NodeContext& node, Extents shape, std::optional<double> seed)
      : arena_(node.arena()), shape_(std::move(shape)), first_(arena_.integer(Type::U64, 1)) {
    element_count(shape_);
    // Each trip counts from a place of its own, far from the others.
    for (uint64_t depth = 0; const Expr trip : node.builder().trips())
      first_ = first_ + cast(Type::U64, trip) * odd_number(mix(2, depth++));
    seed_ = seed ? mix(1, std::bit_cast<uint64_t>(*seed)) : mix(0, node.builder().fresh_seed());
  }

  /// An f32 in (0, 1). Each `stream` gives an element another one.
  Expr uniform(Indices i, uint64_t stream = 0) const {
    const Expr key = odd_number(mix(seed_, stream));
    const Expr start = (cast(Type::U64, flattened(arena_, i, shape_)) + first_) * key;
    const auto step = [&](Expr x, Expr added) {
      const Expr square = x * x + added;
      return binary(Op::BitOr, binary(Op::Shr, square, 32), binary(Op::Shl, square, 32));
    };
    const Expr x = step(step(step(start, start), start + key), start);
    const Expr bits = cast(Type::F32, cast(Type::I32, binary(Op::Shr, x * x + start + key, 41)));
    return (bits + literal_like(bits, 0.5)) * literal_like(bits, 0x1p-23);
  }

  /// By Box and Muller's transform.
  Expr normal(Indices i) const {
    const Expr turn = uniform(i, 1);
    return make(Op::Sqrt, {make(Op::Log, {uniform(i)}) * -2}) *
           make(Op::Cos, {turn * literal_like(turn, 2 * std::numbers::pi)});
  }

 private:
  Expr odd_number(uint64_t bits) const {
    return arena_.integer(Type::U64, static_cast<int64_t>(bits | 1U));
  }

  Arena& arena_;
  Extents shape_;
  Expr first_;  ///< The counter of the first element.
  uint64_t seed_;
};

template <bool is_normal>
Outputs random_tensor(NodeContext& node) {
  const Value like =
      node.op().ends_with("Like")
          ? node.input(0)
          : Value{.shape = as_extents(required(node.attribute<Integers>("shape"), "shape"))};
  const Type type = node.type("dtype", like.type);
  if (!is_float(type)) throw InputError("it cannot give " + std::string(to_string(type)));
  const double offset = node.real(is_normal ? "mean" : "low", 0);
  const double spread = is_normal ? node.real("scale", 1) : node.real("high", 1) - offset;
  const Noise noise(node, like.shape, node.attribute<double>("seed"));
  return {node.compute(like.shape, [&](Indices i) {
    const Expr drawn = is_normal ? noise.normal(i) : noise.uniform(i);
    return as_type(type, drawn * literal_like(drawn, spread) + literal_like(drawn, offset));
  })};
}

/// The numbers that NumPy draws from a seed. ONNX's evaluator and its tests of `Dropout` use them.
Array numpy_uniform(uint32_t seed, const Shape& shape) {
  std::mt19937 twister(seed);
  Array values(Type::F64, shape);
  for (int64_t offset = 0; offset < values.size(); ++offset) {
    const uint64_t high = twister() >> 5U;
    values.set_float(offset, static_cast<double>((high << 26U) | (twister() >> 6U)) * 0x1p-53);
  }
  return values;
}

/// The share of elements that a `Dropout` drops, as an f64. Null if it is known not to train.
Expr dropped_share(NodeContext& node) {
  Arena& arena = node.arena();
  if (node.opset() < 12) {
    const Expr ratio = arena.floating(Type::F64, node.real("ratio", 0.5));
    return node.opset() < 7 && !node.flag("is_test") ? ratio : Expr();
  }
  const Expr ratio = node.has_input(1)
                         ? as_type(Type::F64, scalar_in(node.input(1, Domain::Float), "ratio"))
                         : arena.floating(Type::F64, 0.5);
  if (!node.has_input(2)) return {};
  const Value mode = node.input(2, Domain::Bool);
  const Expr trains = scalar_in(mode, "training_mode");
  const std::optional<Array> known = node.builder().folded(mode);
  return known && known->int_at(0) == 0 ? Expr() : select(trains, ratio, 0);
}

/// An f64 in [0, 1) for each element. NumPy's would be the same in every trip of a loop.
Value dropout_draws(NodeContext& node, const Extents& shape, std::optional<int64_t> seed) {
  if (node.builder().trips().empty()) {
    return node.builder().constant(
        numpy_uniform(seed ? *seed : node.builder().fresh_seed(), fixed(shape)));
  }
  const Noise noise(node, shape, seed);
  return node.compute(shape, [&](Indices i) { return cast(Type::F64, noise.uniform(i)); });
}

Outputs dropout(NodeContext& node) {
  const Value x = node.input(0, Domain::Float);
  const std::optional<int64_t> seed = node.attribute<int64_t>("seed");
  const Type mask_type = node.opset() < 10 ? x.type : Type::Bool;
  const Expr ratio = dropped_share(node);
  if (!ratio)
    return {x, node.compute(x.shape, [&](Indices) { return node.arena().number(mask_type, 1); })};
  const Value drawn = dropout_draws(node, x.shape, seed);
  const Expr gain = as_type(x.type == Type::F64 ? x.type : Type::F32,
                            quotient(literal_like(ratio, 1), -ratio + 1));
  return {
      node.compute(x.shape,
                   [&](Indices i) {
                     return select(ge(drawn[i], ratio),
                                   as_type(x.type, as_type(gain.type(), x[i]) * gain), 0);
                   }),
      node.compute(x.shape, [&](Indices i) { return as_type(mask_type, ge(drawn[i], ratio)); })};
}

constexpr auto random_family = std::to_array<OnnxOperator>({
    {"Dropout", dropout},
    {"RandomNormal", random_tensor<true>},
    {"RandomNormalLike", random_tensor<true>},
    {"RandomUniform", random_tensor<false>},
    {"RandomUniformLike", random_tensor<false>},
});

}  // namespace

std::span<const OnnxOperator> random_operators() {
  return random_family;
}

}  // namespace tilesmith
