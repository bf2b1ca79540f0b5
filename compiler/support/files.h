// Whole-file reads and writes. Failures are InputErrors that name the path and the cause.
#pragma once

#include <string>
#include <string_view>

#include <cstdint>
#include "support/source.h"

namespace tilesmith {

std::string read_file(const std::string& path, size_t most_bytes = SIZE_MAX);

/// Text as people save it: see `plain_text`.
Source read_source(const std::string& path);

/// Replaces `path` in one step, making its folder if need be: a reader sees the old file or the
/// new one, never a part.
void write_file(const std::string& path, std::string_view contents);

}  // namespace tilesmith
