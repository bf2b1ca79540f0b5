// What the targets of `.tile` cases have in common.
#pragma once

#include "fuzz/target.h"
#include "oracle/check.h"

namespace tilesmith::fuzz {

/// Nothing if the text is bad input.
std::optional<Case> valid_case_in(std::string_view text);
/// With the planted fault, and counting the rules that fire.
CheckOptions options_for(Context& context);
void count(Counters& counters, const Verdict& verdict, std::string_view text);
std::optional<Failure> failure_of(const Verdict& verdict);

}  // namespace tilesmith::fuzz
