#include "runtime/index_range.h"

#include <fmt/format.h>

#include "support/error.h"

namespace tilesmith {

std::string IndexRange::complaint(uint64_t distance) const {
  const auto size = static_cast<int64_t>(distance / 2);
  return fmt::format("the index {} is out of range for an axis of {} elements",
                     distance % 2 == 0 ? size : -1 - size,
                     open_extent.empty() ? std::to_string(extent) : open_extent);
}

void IndexRange::require(uint64_t distance) const {
  if (!holds(distance)) throw InputError(node + ": " + complaint(distance));
}

}  // namespace tilesmith
