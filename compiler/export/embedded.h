// Files that the build puts into the compiler, so that it needs no folder of its own to export.
#pragma once

#include <string_view>

namespace tilesmith::embedded {

/// runtime/api/tilesmith.h
std::string_view public_header();

// Object files of the runtime that libraries carry. The second is empty if the build had no C++
// library for the other architecture.
std::string_view host_runtime();
std::string_view cross_runtime();
std::string_view sanitized_runtime();

}  // namespace tilesmith::embedded
