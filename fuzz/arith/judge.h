// Checking the claims of an analysis, and finding what is to blame for a false one.
#pragma once

#include "fuzz/arith/claims.h"

namespace tilesmith::fuzz {

/// A few points prove nothing, but take a hundredth of Z3's time, and most false claims fail at
/// one.
enum class Method : uint8_t { Z3, Points };

/// Asks Z3 about each claim. Where Z3 cannot tell, it tries every point or a sample of them. Counts
/// each outcome as `answer/OUTCOME`, and each rule that fires. `Points` leaves Z3 out.
std::optional<Failure> judge(Answerer answer, const Question& question, Context& context,
                             Method method = Method::Z3);

}  // namespace tilesmith::fuzz
