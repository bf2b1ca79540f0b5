#include "oracle/interpret/execution.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {

void require_launchable(const Launch& launch, const Target& target) {
  const Grid& grid = launch.grid;
  const auto fits = [&](const Axis& axis) {
    return axis.extent <= target.limits.extents[&axis - grid.axes.data()];
  };
  if (grid.threads() > target.limits.threads || !std::ranges::all_of(grid.axes, fits)) {
    throw Fault{Finding::Kind::UnwrittenOutput,
                fmt::format("{} would not launch {} blocks of {} threads", to_string(target),
                            grid.blocks(), grid.threads())};
  }
  if (launch.shared_bytes > target.limits.shared_bytes) {
    throw Fault{Finding::Kind::UnwrittenOutput,
                fmt::format("{} would not launch blocks with {} bytes of shared memory",
                            to_string(target), launch.shared_bytes)};
  }
}

void require_room(const Buffer& buffer, int64_t offset, int64_t room, bool is_shared) {
  const int64_t end = offset + byte_count(buffer.type, buffer.shape);
  if (offset >= 0 && end <= room && offset % size_of(buffer.type) == 0) return;
  throw Fault{Finding::Kind::OutOfBounds,
              fmt::format("{} is given bytes {} to {} of {} of {}, for elements of {}",
                          buffer.name.str(), offset, end,
                          is_shared ? "shared memory" : "a workspace", room, size_of(buffer.type))};
}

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
