// output Y[n<2, c<8]: i8 = i8(rint(X[n, c] / Scale[c]) + f32(Zero[c]))

#include "onnx/operators/quantization.h"

#include <fmt/format.h>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/reduction.h"
#include "onnx/operators/reshape.h"

namespace tilesmith {
namespace {

/// Where a scale or a zero point is read for each element of `x`. There is one for the whole
/// tensor, one for each index along an axis, or one for each block along it.
class Granularity {
 public:
  Granularity(NodeContext& node, const Value& x)
      : x_(x), axis_(node.integer("axis", 1)), block_(node.integer("block_size", 0)) {}

  Expr read(const Value& parameter, Indices i) const {
    if (element_count(parameter.shape) == 1) return scalar_in(parameter, "scale");
    const size_t axis = axis_in(axis_, x_.rank());
    const Extent extent = x_.shape[axis];
    Extents fitting = {extent};
    std::vector<Expr> source = {i[axis]};
    if (block_ > 0) {
      fitting = x_.shape;
      fitting[axis] = ((extent - 1) / block_) + 1;
      source = slice_of(i, 0);
      source[axis] = floordiv(i[axis], block_);
    }
    if (!equate(parameter.shape, fitting)) {
      throw InputError(fmt::format("{} does not fit axis {} of {} with `block_size` {}",
                                   to_string(parameter), axis, to_string(x_), block_));
    }
    return parameter[source];
  }

 private:
  Value x_;
  int64_t axis_;
  int64_t block_;
};

Outputs quantize(NodeContext& node) {
  node.ignore("saturate");  // It is about 8-bit floats.
  const Value x = node.input(0, Domain::Number);
  const Value scale = node.input(1, Domain::Number);
  const Type implied = node.has_input(2) ? node.input(2).type : Type::U8;
  const Type type = node.type("output_dtype", implied);
  if (!is_integer(type) || size_of(type) > 2 || (node.has_input(2) && type != implied)) {
    throw InputError(fmt::format("it cannot give {} with a zero point of {}", to_string(type),
                                 to_string(implied)));
  }
  Type precision = node.type("precision", scale.type);
  if (!is_float(precision)) precision = Type::F64;
  const Granularity granularity(node, x);
  return {node.compute(x.shape, [&](Indices i) {
    const Expr ratio =
        quotient(as_type(precision, x[i]), as_type(precision, granularity.read(scale, i)));
    const Expr steps = as_type(Type::F32, make(Op::Rint, {ratio}));
    if (!node.has_input(2)) return cast(type, steps);
    return cast(type, steps + cast(Type::F32, granularity.read(node.input(2), i)));
  })};
}

Outputs dequantize(NodeContext& node) {
  const Value x = node.input(0, Domain::Integer);
  const Value scale = node.input(1, Domain::Float);
  const Type type = node.type("output_dtype", scale.type);
  if (!is_float(type)) throw InputError(fmt::format("it cannot give {}", to_string(type)));
  const Type precision = type == Type::F64 ? type : Type::F32;
  const Type exact = size_of(x.type) < 4 ? Type::I32 : Type::I64;
  const Granularity granularity(node, x);
  return {node.compute(x.shape, [&](Indices i) {
    Expr steps = as_type(exact, x[i]);
    if (node.has_input(2))
      steps = steps - as_type(exact, granularity.read(node.input_like(2, 0), i));
    return as_type(type, cast(precision, steps) * as_type(precision, granularity.read(scale, i)));
  })};
}

/// Not by ONNX's body, which divides by 0 where all elements are 0.
Outputs dynamic_quantize(NodeContext& node) {
  const auto [values, scale, zero] = quantized_dynamically(node, node.input(0));
  return {values, scale, zero};
}

constexpr auto quantization_family = std::to_array<OnnxOperator>({
    {"DequantizeLinear", dequantize},
    {"DynamicQuantizeLinear", dynamic_quantize},
    {"QuantizeLinear", quantize},
});

}  // namespace

Value along_axis(NodeContext& node, const Value& parameter, size_t rank, int64_t axis) {
  if (element_count(parameter.shape) == 1) return reshaped(node, parameter, {});
  if (parameter.rank() != 1) return parameter;
  return reshaped(node, parameter,
                  joined(parameter.shape, Extents(rank - axis_in(axis, rank) - 1, 1)));
}

DynamicallyQuantized quantized_dynamically(NodeContext& node, const Value& x) {
  if (x.type != Type::F32)
    throw InputError(fmt::format("input 0 is {}, and not of f32", to_string(x)));
  const auto extreme = [&](Reducer reducer) {
    const Value found = reduce_axes(node, x, reducer, std::vector(x.rank(), true), false);
    return combine(reducer, found[{}], node.arena().number(x.type, 0));
  };
  const Expr least = extreme(Reducer::Minimum);
  const Expr range = extreme(Reducer::Maximum) - least;
  const Value scale =
      node.compute({}, [&](Indices) { return select(ne(range, 0), quotient(range, 255), 1); });
  const Value zero = node.compute(
      {}, [&](Indices) { return cast(Type::U8, make(Op::Rint, {quotient(-least, scale[{}])})); });
  return {node.apply("QuantizeLinear", {x, scale, zero}), scale, zero};
}

Value centered(NodeContext& node, size_t place, int64_t axis) {
  const Value x = node.input(place, Domain::Integer);
  if (size_of(x.type) != 1) {
    throw InputError(fmt::format("input {} is {}, and not of 8 bits", place, to_string(x)));
  }
  if (!node.has_input(place + 2)) return node.converted(x, Type::I32);
  const Value zero = along_axis(node, node.input_like(place + 2, place), x.rank(), axis);
  return node.compute(x.shape, [&](Indices i) {
    return cast(Type::I32, x[i]) - cast(Type::I32, broadcast(zero, x.shape, i));
  });
}

std::span<const OnnxOperator> quantization_operators() {
  return quantization_family;
}

}  // namespace tilesmith
