#include "graph/operators.h"

#include <algorithm>

namespace tilesmith {

const OnnxOperator* find_operator(std::string_view name) {
  // clang-format off
  const std::array families = {
      constant_operators(),
      convolution_operators(),
      elementwise_operators(),
      matmul_operators(),
      movement_operators(),
      normalization_operators(),
      pooling_operators(),
      reduction_operators(),
      reshape_operators(),
  };
  // clang-format on
  for (const std::span<const OnnxOperator> family : families) {
    const auto found = std::ranges::find(family, name, &OnnxOperator::name);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

}  // namespace tilesmith
