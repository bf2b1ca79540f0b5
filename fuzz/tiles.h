// What the targets that compile and run their cases have in common.
#pragma once

#include "fuzz/target.h"
#include "oracle/check/check.h"

namespace tilesmith::fuzz {

/// Nothing if the text is bad input.
std::optional<Case> valid_case_in(std::string_view text);

/// Mostly this machine's own, and otherwise one of the lower levels that it can run. Some have a
/// tiny cache.
Cpu cpu_numbered(uint64_t number);

/// With the planted fault and the case's variant, and counting the rules that fire.
CheckOptions options_for(Context& context, const Variant& picked);

/// `text` is shown beside a loose bound.
void count(Counters& counters, const Verdict& verdict, std::string_view text = {});
/// Throws MissingDependency if the case passed, but never met the context's device.
std::optional<Failure> failure_of(const Verdict& verdict, const Context& context);

}  // namespace tilesmith::fuzz
