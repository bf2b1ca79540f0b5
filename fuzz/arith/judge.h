// Checking the claims of an analysis, and finding what is to blame for a false one.
#pragma once

#include "fuzz/arith/claims.h"

namespace tilesmith::fuzz {

/// A few points prove nothing, but take a hundredth of Z3's time, and most false claims fail at
/// one.
enum class Method : uint8_t { Z3, Points };

/// A point at which the conjecture fails. Where Z3 cannot tell, it tries every point or a sample of
/// them. Counts the outcome as `answer/OUTCOME`. `Points` leaves Z3 out.
std::optional<smt::Point> refute(const smt::Conjecture& conjecture, Method method,
                                 Context& context);

/// Tries to refute each claim, and counts each rule that fires.
std::optional<Failure> judge(Answerer answer, const Question& question, Context& context,
                             Method method = Method::Z3);

}  // namespace tilesmith::fuzz
