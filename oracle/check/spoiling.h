// Whether a form that changes rounding lets one element spoil outputs that do not read it.
#pragma once

#include <optional>
#include <string>

#include "ir/workload.h"

namespace tilesmith::oracle {

/// Puts a NaN, an infinity, a huge number or a plain one among the values of each float input in
/// turn. Where `guard` then lets `form` run, that must still be near `plain`. Returns what differs.
std::optional<std::string> spoiling(const Workload& plain, const Workload& form,
                                    const Workload& guard, uint64_t seed);

}  // namespace tilesmith::oracle
