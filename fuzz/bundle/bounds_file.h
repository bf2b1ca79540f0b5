// The file of a case's expected outputs. Each element is a byte of flags, its offset unless it
// follows the last, its least value, and its greatest unless that is the same. A lone flag ends an
// output.
#pragma once

#include "oracle/check/answers.h"

namespace tilesmith::fuzz {

std::string write_bounds(std::span<const oracle::Answers::Output> outputs);
/// For the outputs of `workload`, which outlives the result. Throws InputError.
std::vector<oracle::Answers::Output> read_bounds(const Workload& workload, std::string_view bytes);

}  // namespace tilesmith::fuzz
