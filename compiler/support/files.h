// Whole-file reads and writes. Failures are InputErrors that name the path and the cause.
#pragma once

#include <string>
#include <string_view>

#include "support/source.h"

namespace tilesmith {

std::string read_file(const std::string& path);

inline Source read_source(const std::string& path) {
  return {.name = path, .text = read_file(path)};
}

/// Replaces `path` in one step, making its folder if need be: a reader sees the old file or the
/// new one, never a part.
void write_file(const std::string& path, std::string_view contents);

}  // namespace tilesmith
