// Arrays of plain bytes, and from them.
#pragma once

#include <string_view>

#include "ir/array.h"

namespace tilesmith {

/// `bytes` are row-major and little-endian. Any bool that is not 0 becomes 1. Throws InputError,
/// before it allocates, unless there are just enough of them.
Array array_from_bytes(Type type, const Shape& shape, std::string_view bytes);

/// Aligned to a cache line, with no slack in which AddressSanitizer would miss a stray access.
/// Throws MissingDependency when memory runs out.
Array unfilled_bytes(int64_t count);

}  // namespace tilesmith
