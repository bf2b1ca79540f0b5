// Products that take and give quantized tensors. The sums are exact, and are rounded once.
//
// output Y[i<2, j<8]: u8 = u8(rint(f32(Sum[i, j]) * Factor[j]) + f32(Zero[]))

#include "onnx/operators/requantizing.h"

#include <fmt/format.h>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/quantization.h"

namespace tilesmith {
namespace {

Outputs quantized_convolution(NodeContext& node) {
  Value sums = node.apply(
      "ConvInteger", {node.input(0), node.input(3), node.input(2), node.input(5)},
      node.attributes({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}));
  const auto by_filter = [&](const Value& list) { return along_axis(node, list, sums.rank(), 1); };
  if (node.has_input(8)) {
    require_shape(node.input(8), "B", {sums.shape[1]});
    sums = node.apply("Add", {sums, by_filter(node.input(8))});
  }
  const Value scale = node.input(1, Domain::Float);
  scalar_in(scale, "x_scale");
  return {
      requantized(node, sums, node.apply("Mul", {by_filter(scale), by_filter(node.input(4))}), 6)};
}

Outputs quantized_matmul(NodeContext& node) {
  const Value sums =
      node.apply("MatMulInteger", {node.input(0), node.input(3), node.input(2), node.input(5)});
  const Value scale =
      product_scale(node, node.input(1, Domain::Float), node.input(4, Domain::Float), sums.rank());
  return {requantized(node, sums, scale, 6)};
}

constexpr auto requantizing_family = std::to_array<OnnxOperator>({
    {"QLinearConv", quantized_convolution},
    {"QLinearMatMul", quantized_matmul},
});

}  // namespace

Value rescaled(NodeContext& node, const Value& sums, const Value& scale) {
  return node.compute(sums.shape, [&](Indices i) {
    return cast(Type::F32, sums[i]) * as_type(Type::F32, broadcast(scale, sums.shape, i));
  });
}

Value product_scale(NodeContext& node, const Value& rows, const Value& columns, size_t rank) {
  return node.apply("Mul", {along_axis(node, node.widened(rows), rank, -2),
                            along_axis(node, node.widened(columns), rank, -1)});
}

Value requantized(NodeContext& node, const Value& sums, const Value& scale, size_t place) {
  const Value unit =
      along_axis(node, node.widened(node.input(place, Domain::Float)), sums.rank(), -2);
  const Value zero = along_axis(node, node.input(place + 1, Domain::Integer), sums.rank(), -2);
  if (size_of(zero.type) != 1)
    throw InputError(fmt::format("input {} is {}, and not of 8 bits", place + 1, to_string(zero)));
  const Value steps = rescaled(node, sums, node.apply("Div", {node.widened(scale), unit}));
  return node.compute(sums.shape, [&](Indices i) {
    return cast(zero.type,
                make(Op::Rint, {steps[i]}) + cast(Type::F32, broadcast(zero, sums.shape, i)));
  });
}

std::span<const OnnxOperator> requantizing_operators() {
  return requantizing_family;
}

}  // namespace tilesmith
