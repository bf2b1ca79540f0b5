// The GPU simulator: the loop interpreter with blocks, warps, barriers and shuffles.
#pragma once

#include "ir/kernel.h"
#include "oracle/interpret/execution.h"

namespace tilesmith::oracle {

/// Blocks, and the threads within each, run in orders drawn from `order`. Throws OverLimit.
Execution simulate(const Kernel& kernel, const Arrays& inputs, int64_t limit, uint64_t order);

}  // namespace tilesmith::oracle
