// Checking the claims of an analysis, and finding what is to blame for a false one.
#pragma once

#include "fuzz/arith/claims.h"

namespace tilesmith::fuzz {

/// Asks Z3 about each claim. Where Z3 cannot tell, it tries every point or a sample of them. Counts
/// each outcome as `answer/OUTCOME`, and each rule that fires.
std::optional<Failure> judge(Answerer answer, const Question& question, Context& context);

}  // namespace tilesmith::fuzz
