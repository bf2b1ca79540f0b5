// Calls that may crash, hang or eat all memory.
#pragma once

#include <expected>

#include "fuzz/process/child.h"
#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// What `compute` returns in a child process, or how that died.
std::expected<std::string, Failure> isolated(
    const std::function<std::string(const Board&)>& compute, Limits limits = {});

/// `run_case` in a child process, whose death is a failure too.
std::optional<Failure> run_isolated(const FuzzTarget& target, std::string_view text,
                                    const Context& context, Limits limits = {});

}  // namespace tilesmith::fuzz
