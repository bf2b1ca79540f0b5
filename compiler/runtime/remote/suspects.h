// Which elements of a large output are the likeliest to be wrong.
#pragma once

#include <optional>
#include <vector>

#include "ir/array.h"

namespace tilesmith::remote {

/// Fills what a kernel has yet to write. It makes no bool, and unlike NaN or zero it is hardly ever
/// the right answer.
inline constexpr std::byte poison{0xa5};

/// A few offsets: of elements that are still poisoned, and of those that differ most from
/// `baseline`.
std::vector<int64_t> suspects_in(const Array& output, const std::optional<Array>& baseline);

}  // namespace tilesmith::remote
