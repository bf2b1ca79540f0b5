// What ONNX Runtime's quantizers emit. A `QLinear` operator is the plain one between a
// `DequantizeLinear` and a `QuantizeLinear`, and a product sums its integers exactly.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/quantization.h"
#include "onnx/operators/requantizing.h"
#include "onnx/operators/reshape.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// Also with 16 bits, in opsets whose own operators lack them.
Outputs as_standard(NodeContext& node) {
  return {node.apply(node.op().substr(node.op().rfind('.') + 1),
                     {node.input(0), node.input(1), node.optional_input(2)},
                     node.attributes({"axis"}))};
}

/// The input at `place`, or other codes `instead`, by the scale and the zero point that follow it.
Value real_input(NodeContext& node, size_t place, const std::optional<Value>& instead = {}) {
  scalar_in(node.input(place + 1), "scale");
  return node.apply("DequantizeLinear", {instead.value_or(node.input(place)), node.input(place + 1),
                                         node.optional_input(place + 2)});
}

/// `y` in the type of the input at `like`, by the scale at `place` and the zero point after it.
Outputs quantized_result(NodeContext& node, const Value& y, size_t place, size_t like = 0) {
  scalar_in(node.input(place), "scale");
  return {node.apply("QuantizeLinear", {y, node.input(place), node.optional_input(place + 1)},
                     {{"output_dtype", int64_t{onnx_code(node.input(like).type)}}})};
}

std::string_view plain_operator(const NodeContext& node) {
  return std::string_view(node.op()).substr(std::string_view("com.microsoft.QLinear").size());
}

Outputs qlinear_activation(NodeContext& node) {
  return quantized_result(
      node, node.apply(plain_operator(node), {real_input(node, 0)}, node.attributes({"alpha"})), 3);
}

/// It costs enough to be worth a table of its results for all bytes.
Outputs qlinear_sigmoid(NodeContext& node) {
  const Value x = node.input(0, Domain::Integer);
  if (size_of(x.type) != 1) return qlinear_activation(node);
  const Value codes = node.compute({256}, [&](Indices i) { return cast(x.type, i[0]); });
  const Value table =
      quantized_result(node, node.apply("Sigmoid", {real_input(node, 0, codes)}), 3)[0];
  return {node.compute(x.shape, [&](Indices i) {
    return table[std::array{cast(Type::Index, as_type(Type::U8, x[i]))}];
  })};
}

Outputs qlinear_arithmetic(NodeContext& node) {
  return quantized_result(
      node, node.apply(plain_operator(node), {real_input(node, 0), real_input(node, 3)}), 6);
}

Outputs qlinear_where(NodeContext& node) {
  return quantized_result(
      node, node.apply("Where", {node.input(0), real_input(node, 1), real_input(node, 4)}), 7, 1);
}

Outputs qlinear_softmax(NodeContext& node) {
  const int64_t opset = required(node.attribute<int64_t>("opset"), "opset");
  return quantized_result(
      node,
      node.apply("Softmax", {real_input(node, 0)}, {{"axis", node.integer("axis", -1)}}, opset), 3);
}

Outputs qlinear_concat(NodeContext& node) {
  Inputs parts;
  for (size_t place = 2; place < node.input_count(); place += 3)
    parts.emplace_back(real_input(node, place));
  return quantized_result(node, node.apply("Concat", parts, node.attributes({"axis"})), 0, 2);
}

Outputs qlinear_pool(NodeContext& node) {
  const Value x = real_input(node, 0);
  require_rank(x, 3);
  const bool has_channels_last = node.flag("channels_last");
  // Rotates the axes after the batch, so that the one at `first` leads them.
  const auto starting_at = [&](const Value& value, size_t first) {
    Integers order = first_axes(x.rank());
    std::rotate(order.begin() + 1, order.begin() + static_cast<ptrdiff_t>(first), order.end());
    return has_channels_last ? node.apply("Transpose", {value}, {{"perm", order}}) : value;
  };
  const Value y = node.apply(plain_operator(node), {starting_at(x, x.rank() - 1)},
                             node.attributes({"auto_pad", "ceil_mode", "count_include_pad",
                                              "kernel_shape", "pads", "strides"}));
  return quantized_result(node, starting_at(y, 2), 3);
}

Outputs quantized_gemm(NodeContext& node) {
  const Value sums =
      node.apply("Gemm",
                 {centered(node, 0, 0), centered(node, 3, node.flag("transB") ? 0 : 1),
                  node.optional_input(6)},
                 node.attributes({"transA", "transB"}), 13);
  const Expr given = scalar_in(node.input(1, Domain::Float), "a_scale");
  const Value rows =
      node.compute({}, [&](Indices) { return given * literal_like(given, node.real("alpha", 1)); });
  const Value scale = product_scale(node, rows, node.input(4, Domain::Float), 2);
  return {node.has_input(7) ? requantized(node, sums, scale, 7) : rescaled(node, sums, scale)};
}

/// `y` in `type`, after the bias at `place` is added, if there is one.
Outputs biased(NodeContext& node, Value y, size_t place, Type type) {
  if (node.has_input(place)) y = node.apply("Add", {y, node.widened(node.input(place))});
  return {node.converted(y, type)};
}

Outputs matmul_integer_to_float(NodeContext& node) {
  const Value sums = node.apply("MatMulInteger", {node.input(0), node.input(1),
                                                  node.optional_input(4), node.optional_input(5)});
  const Value rows = node.input(2, Domain::Float);
  const Value scale = product_scale(node, rows, node.input(3, Domain::Float), sums.rank());
  return biased(node, rescaled(node, sums, scale), 6, rows.type);
}

Outputs dynamic_quantize_matmul(NodeContext& node) {
  const auto [a, scale, zero] = quantized_dynamically(node, node.input(0));
  return {node.apply("com.microsoft.MatMulIntegerToFloat",
                     {a, node.input(1), scale, node.input(2), zero, node.optional_input(3),
                      node.optional_input(4)})};
}

/// An `LSTM` whose weights are transposed and quantized. The runtime also rounds the input and the
/// hidden state to 8 bits, which is left out here.
Outputs quantized_lstm(NodeContext& node) {
  const auto weights = [&](size_t place, size_t grid) {
    const Value bytes = node.input(place, Domain::Integer);
    require_exact_rank(bytes, place == 1 ? "W" : "R", 3);
    const Extents shape = {bytes.shape[0], bytes.shape[2], bytes.shape[1]};
    const Value scales = node.input(grid, Domain::Float);
    const Value zeros = node.input_like(grid + 1, place);
    // One for each direction, or for each of its rows.
    require_shape(scales, "scale", slice_of(shape, 0, scales.rank() < 2 ? 1 : 2));
    require_shape(zeros, "zero_point", scales.shape);
    return node.compute(shape, [&](Indices i) {
      const Indices own = i.first(scales.rank());
      const Expr steps =
          cast(Type::I32, bytes[std::array{i[0], i[2], i[1]}]) - cast(Type::I32, zeros[own]);
      return cast(scales.type, steps) * scales[own];
    });
  };
  Inputs inputs = {node.input(0), weights(1, 8), weights(2, 10)};
  for (size_t place = 3; place < 8; ++place) inputs.push_back(node.optional_input(place));
  const OnnxNode plain = {
      .op = "LSTM",
      .outputs = {"Y", "Y_h", "Y_c"},
      .attributes = node.attributes({"activation_alpha", "activation_beta", "activations", "clip",
                                     "direction", "hidden_size", "input_forget"})};
  return node.scope().apply(plain, std::move(inputs), newest_opset);
}

/// The field at the index `place` of a byte, counted from the low end. The byte is widened first,
/// since vectors of bytes have no shift.
Expr bit_field(Expr byte, Expr place, int64_t bits) {
  if (bits == 8) return byte;
  const Expr shifted = binary(Op::Shr, cast(Type::I32, byte), cast(Type::I32, place * bits));
  return binary(Op::BitAnd, shifted, (1 << bits) - 1);
}

/// Each column of the weights is cut into blocks, with a scale and a zero point each.
Outputs matmul_n_bits(NodeContext& node) {
  node.ignore("accuracy_level");  // It allows less precision, and asks for none.
  const Value given = node.input(0, Domain::Float);
  const int64_t depth = required(node.attribute<int64_t>("K"), "K");
  const int64_t columns = required(node.attribute<int64_t>("N"), "N");
  const int64_t block = required(node.attribute<int64_t>("block_size"), "block_size");
  const int64_t bits = node.integer("bits", 4);
  if (node.flag("weight_prepacked")) throw InputError("prepacked weights are not supported");
  if ((bits != 2 && bits != 4 && bits != 8) || block < 8 || block % 8 != 0 || block > INT32_MAX)
    throw InputError(fmt::format("blocks of {} weights of {} bits are not supported", block, bits));
  require_rank(given, 1);
  const Extents rows = slice_of(given.shape, 0, given.rank() - 1);
  require_shape(given, "A", joined(rows, {depth}));
  const int64_t fields = 8 / bits;
  const int64_t blocks = ceil_div(depth, block);
  // Older files have these flat.
  const auto shaped = [&](size_t place, std::string_view name, const Extents& shape) {
    const Value value = node.input(place);
    if (element_count(value.shape) != element_count(shape)) require_shape(value, name, shape);
    return reshaped(node, value, shape);
  };
  const Value packed = shaped(1, "B", {columns, blocks, block / fields});
  if (packed.type != Type::U8)
    throw InputError(fmt::format("`B` is {}, and not of u8", to_string(packed)));
  const Value scales = shaped(2, "scales", {columns, blocks});
  std::optional<Value> zeros;
  if (node.has_input(3)) {
    const bool is_packed = node.input(3).type == Type::U8;
    zeros = shaped(3, "zero_points", {columns, is_packed ? ceil_div(blocks, fields) : blocks});
  }

  const Value a = node.widened(given);
  const auto zero_at = [&](Indices i) {
    if (!zeros) return node.arena().number(a.type, int64_t{1} << (bits - 1));
    if (zeros->type != Type::U8) return as_type(a.type, (*zeros)[i.first(2)]);
    return cast(a.type, bit_field((*zeros)[std::array{i[0], floordiv(i[1], fields)}],
                                  floormod(i[1], fields), bits));
  };
  const Extents terms = {blocks, block / fields, fields};
  const Value weights = node.compute(joined({columns}, terms), [&](Indices i) {
    return (cast(a.type, bit_field(packed[i.first(3)], i[3], bits)) - zero_at(i)) *
           as_type(a.type, scales[i.first(2)]);
  });
  const Value whole_blocks =
      depth % block == 0 ? a : node.compute(joined(rows, {blocks * block}), [&](Indices i) {
        return select(lt(i.back(), depth), a[i], 0);
      });
  const Value y =
      node.reduce(joined(rows, {columns}), Reducer::Sum, terms, [&](Indices i, Indices r) {
        return whole_blocks[with_index(i, rows.size(), flattened(node.arena(), r, terms))] *
               weights[joined({i.back()}, slice_of(r, 0))];
      });
  return biased(node, y, 5, given.type);
}

constexpr auto microsoft_quantized_family = std::to_array<OnnxOperator>({
    {"com.microsoft.DequantizeLinear", as_standard},
    {"com.microsoft.DynamicQuantizeLSTM", quantized_lstm},
    {"com.microsoft.DynamicQuantizeMatMul", dynamic_quantize_matmul},
    {"com.microsoft.MatMulIntegerToFloat", matmul_integer_to_float},
    {"com.microsoft.MatMulNBits", matmul_n_bits},
    {"com.microsoft.QGemm", quantized_gemm},
    {"com.microsoft.QLinearAdd", qlinear_arithmetic},
    {"com.microsoft.QLinearAveragePool", qlinear_pool},
    {"com.microsoft.QLinearConcat", qlinear_concat},
    {"com.microsoft.QLinearGlobalAveragePool", qlinear_pool},
    {"com.microsoft.QLinearLeakyRelu", qlinear_activation},
    {"com.microsoft.QLinearMul", qlinear_arithmetic},
    {"com.microsoft.QLinearSigmoid", qlinear_sigmoid},
    {"com.microsoft.QLinearSoftmax", qlinear_softmax},
    {"com.microsoft.QLinearWhere", qlinear_where},
    {"com.microsoft.QuantizeLinear", as_standard},
});

}  // namespace

std::span<const OnnxOperator> microsoft_quantized_operators() {
  return microsoft_quantized_family;
}

}  // namespace tilesmith
