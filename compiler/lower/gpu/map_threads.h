// The first pass for a GPU: `expand`, with each outermost nest as a launch.
#pragma once

#include "arith/options.h"
#include "ir/kernel.h"
#include "schedule/schema.h"
#include "support/error.h"

namespace tilesmith {

Refusable<Kernel> map_threads(const Program& program, const ArithOptions& options,
                              const CheckNames& waived);

}  // namespace tilesmith
