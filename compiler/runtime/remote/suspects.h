// Which elements of a large output are the likeliest to be wrong.
#pragma once

#include <optional>
#include <vector>

#include "ir/array.h"

namespace tilesmith::remote {

/// What an output holds before a kernel runs.
inline constexpr std::byte blank{0xa5};

/// A few offsets: of elements that are still blank, and of those that differ most from `baseline`.
std::vector<int64_t> suspects_in(const Array& output, const std::optional<Array>& baseline);

}  // namespace tilesmith::remote
