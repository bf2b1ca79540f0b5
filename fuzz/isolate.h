// Calls that may crash, hang or eat all memory.
#pragma once

#include <expected>

#include "fuzz/target.h"
#include "support/process/child.h"

namespace tilesmith::fuzz {

/// How the child died, if it did. It blames the last phase on the board.
std::optional<Failure> failure_of(const Child& child);

/// What `compute` returns in a child process, or how that died.
std::expected<std::string, Failure> isolated(
    const std::function<std::string(const Board&)>& compute, Limits limits = {});

/// `run_case` in a child process, whose death is a failure too.
std::optional<Failure> run_isolated(const FuzzTarget& target, std::string_view text,
                                    const Context& context, Limits limits = {});

}  // namespace tilesmith::fuzz
