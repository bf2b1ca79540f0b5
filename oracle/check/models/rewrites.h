// Checks a graph pass that changes rounding, which the reference's bounds therefore do not cover.
#pragma once

#include <optional>

#include "ir/workload.h"
#include "oracle/interpret/execution.h"

namespace tilesmith::oracle {

/// Each tensor that the pass has redefined must be the same function of its operands as before. The
/// operands are given small whole numbers, on which both forms are exact and so must be equal.
std::optional<Fault> compare_rewritten(const Workload& before, const Workload& after);

}  // namespace tilesmith::oracle
