#include "oracle/interpret/execution.h"

#include <fmt/format.h>

#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {

double number_at(const Array& values, int64_t offset) {
  return is_float(values.type())
             ? values.float_at(offset)
             : integer_to_float(values.type(), Type::F64, values.int_at(offset));
}

std::string element_name(TensorName tensor, std::span<const int64_t> shape, int64_t offset) {
  Shape indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    indices[axis] = offset % shape[axis];
  }
  return fmt::format("{}[{}]", tensor.str(), fmt::join(indices, ", "));
}

}  // namespace tilesmith::oracle
