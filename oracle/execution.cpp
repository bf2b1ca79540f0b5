#include "oracle/execution.h"

#include <fmt/format.h>

namespace tilesmith::oracle {

std::string element_name(TensorName tensor, std::span<const int64_t> shape, int64_t offset) {
  Shape indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    indices[axis] = offset % shape[axis];
  }
  return fmt::format("{}[{}]", tensor.str(), fmt::join(indices, ", "));
}

}  // namespace tilesmith::oracle
