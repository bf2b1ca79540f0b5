// Shrinking a question.
#pragma once

#include <string>

#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// Drops accesses, indices and variables, replaces parts of expressions by smaller ones, and moves
/// constants and ranges towards zero, until no such edit keeps the failure.
std::string reduce_question(std::string text, const StillFails& still_fails);

}  // namespace tilesmith::fuzz
