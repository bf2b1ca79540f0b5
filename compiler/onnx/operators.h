// ONNX's operators, each as the tensor definitions that give its outputs.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "onnx/node_context.h"

namespace tilesmith {

struct OnnxOperator {
  /// What f16 and bf16 are computed in. An operator that rounds more than once uses f32.
  enum class Halves : uint8_t { AsGiven, InF32 };

  std::string_view name;
  Outputs (*define)(NodeContext& node);
  Halves halves = Halves::AsGiven;
};

std::span<const OnnxOperator> onnx_operators();
/// Null if it is not supported.
const OnnxOperator* find_operator(std::string_view name);

// A family is one file in operators/, and one row in operators.cpp.
std::span<const OnnxOperator> activation_operators();
std::span<const OnnxOperator> attention_operators();
std::span<const OnnxOperator> bitwise_operators();
std::span<const OnnxOperator> branch_operators();
std::span<const OnnxOperator> constant_operators();
std::span<const OnnxOperator> convolution_operators();
std::span<const OnnxOperator> cumulative_operators();
std::span<const OnnxOperator> einsum_operators();
std::span<const OnnxOperator> elementwise_operators();
std::span<const OnnxOperator> function_body_operators();
std::span<const OnnxOperator> gather_operators();
std::span<const OnnxOperator> loop_operators();
std::span<const OnnxOperator> matmul_operators();
std::span<const OnnxOperator> microsoft_attention_operators();
std::span<const OnnxOperator> microsoft_fused_operators();
std::span<const OnnxOperator> microsoft_quantized_operators();
std::span<const OnnxOperator> movement_operators();
std::span<const OnnxOperator> normalization_operators();
std::span<const OnnxOperator> pooling_operators();
std::span<const OnnxOperator> quantization_operators();
std::span<const OnnxOperator> random_operators();
std::span<const OnnxOperator> recurrent_operators();
std::span<const OnnxOperator> reduction_operators();
std::span<const OnnxOperator> requantizing_operators();
std::span<const OnnxOperator> reshape_operators();
std::span<const OnnxOperator> resize_operators();
std::span<const OnnxOperator> sampling_operators();
std::span<const OnnxOperator> scatter_operators();
std::span<const OnnxOperator> selection_operators();
std::span<const OnnxOperator> sequence_operators();
std::span<const OnnxOperator> signal_operators();
std::span<const OnnxOperator> slicing_operators();
std::span<const OnnxOperator> softmax_operators();
std::span<const OnnxOperator> sorting_operators();
std::span<const OnnxOperator> suppression_operators();
std::span<const OnnxOperator> trigonometry_operators();

}  // namespace tilesmith
