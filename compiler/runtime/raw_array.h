// Arrays from the bytes of a file.
#pragma once

#include <string_view>

#include "ir/array.h"

namespace tilesmith {

/// `bytes` are row-major and little-endian. Any bool that is not 0 becomes 1. Throws InputError,
/// before it allocates, unless there are just enough of them.
Array array_from_bytes(Type type, const Shape& shape, std::string_view bytes);

}  // namespace tilesmith
