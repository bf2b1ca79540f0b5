// Runs the oracles on the forms of a workload that change rounding.
#pragma once

#include "oracle/check/check.h"

namespace tilesmith {

/// Checks the case, and then each form: that it is near the workload on ordinary values, that its
/// guard stops it wherever one element would spoil others, and that both compile rightly.
/// `after_guard` is a door for planted faults, and may be empty.
Verdict check_forms(const Case& tile, const CheckOptions& options,
                    const std::function<void(Workload& guard)>& after_guard = {});

}  // namespace tilesmith
