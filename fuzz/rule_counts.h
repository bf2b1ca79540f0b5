// How often each rule fired, in each mode of division.
#pragma once

#include "arith/rules/rules.h"
#include "fuzz/counters.h"

namespace tilesmith::fuzz {

/// As `rule/NAME`, and for a rule with `div` or `mod` as `rule in MODE/NAME` too.
void count_firing(Counters& counters, const Rule& rule, Expr before, Expr after);

int64_t firings(const Counters& counters, const std::string& rule,
                std::optional<DivisionMode> mode = {});

}  // namespace tilesmith::fuzz
