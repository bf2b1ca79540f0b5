#include "onnx/operators.h"

#include <algorithm>

namespace tilesmith {
namespace {

std::vector<OnnxOperator> all_families() {
  // clang-format off
  const std::array families = {
      activation_operators(),
      attention_operators(),
      bitwise_operators(),
      branch_operators(),
      constant_operators(),
      convolution_operators(),
      cumulative_operators(),
      einsum_operators(),
      elementwise_operators(),
      function_body_operators(),
      gather_operators(),
      loop_operators(),
      matmul_operators(),
      microsoft_attention_operators(),
      microsoft_fused_operators(),
      microsoft_quantized_operators(),
      movement_operators(),
      normalization_operators(),
      pooling_operators(),
      quantization_operators(),
      random_operators(),
      recurrent_operators(),
      reduction_operators(),
      requantizing_operators(),
      reshape_operators(),
      resize_operators(),
      sampling_operators(),
      scatter_operators(),
      selection_operators(),
      sequence_operators(),
      signal_operators(),
      slicing_operators(),
      softmax_operators(),
      sorting_operators(),
      suppression_operators(),
      trigonometry_operators(),
  };
  // clang-format on
  std::vector<OnnxOperator> all;
  for (const auto family : families) all.insert(all.end(), family.begin(), family.end());
  return all;
}

}  // namespace

std::span<const OnnxOperator> onnx_operators() {
  static const std::vector<OnnxOperator> all = all_families();
  return all;
}

const OnnxOperator* find_operator(std::string_view name) {
  const auto found = std::ranges::find(onnx_operators(), name, &OnnxOperator::name);
  return found == onnx_operators().end() ? nullptr : &*found;
}

}  // namespace tilesmith
