// The loop interpreter and the GPU simulator: runs a kernel, as it stands after any pass, and
// watches all that it does.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/kernel.h"
#include "oracle/interpret/execution.h"

namespace tilesmith::oracle {

/// `inputs` has the inputs and the consts. Nothing if the kernel runs more than `limit` loop
/// iterations and statements, or has a buffer of more elements than that to keep track of. The
/// blocks of a launch, and the threads of each, run in orders that are drawn from `order`.
std::optional<Execution> interpret(const Kernel& kernel, const Arrays& inputs,
                                   int64_t limit = INT64_MAX, uint64_t order = 0);

/// What the body of a right kernel does.
Effort effort_of(const Kernel& kernel, const Arrays& inputs);

}  // namespace tilesmith::oracle
