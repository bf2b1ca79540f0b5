// Finding and reading whole files. Failures are InputErrors that name the path and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "support/source.h"

namespace tilesmith {

std::string read_file(const std::string& path, size_t most_bytes = SIZE_MAX);

/// Text as people save it: see `plain_text`.
Source read_source(const std::string& path);

/// With its dot, in lower case.
std::string extension_of(const std::filesystem::path& path);

enum class Choice : uint8_t { Take, LookInside, Skip };

/// What is taken in and under `folder`, sorted. Hidden names are skipped, and no link is entered.
std::vector<std::filesystem::path> find_under(
    const std::filesystem::path& folder,
    const std::function<Choice(const std::filesystem::directory_entry&)>& choose);

}  // namespace tilesmith
