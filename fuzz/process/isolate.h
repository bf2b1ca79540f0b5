// Calls that may crash, hang or eat all memory.
#pragma once

#include <expected>

#include "fuzz/process/child.h"

namespace tilesmith::fuzz {

/// What `compute` returns in a child process, or how that died.
std::expected<std::string, Failure> isolated(
    const std::function<std::string(const Board&)>& compute, Limits limits = {});

/// Likewise for each number below `count`, in `jobs` processes at a time. A death is given in
/// words.
std::vector<std::expected<std::string, std::string>> isolated_each(
    size_t count, const std::function<std::string(size_t)>& compute, int jobs, Limits limits = {});

/// `run_case` in a child process, whose death is a failure too.
std::optional<Failure> run_isolated(const FuzzTarget& target, std::string_view text,
                                    const Context& context, Limits limits = {});

}  // namespace tilesmith::fuzz
