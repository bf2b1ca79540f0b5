// Named arrays as bytes, for another process of the same build.
#pragma once

#include <string>
#include <string_view>

#include "ir/array.h"

namespace tilesmith {

std::string pack_arrays(const Arrays& arrays);
Arrays unpack_arrays(std::string_view bytes);

}  // namespace tilesmith
