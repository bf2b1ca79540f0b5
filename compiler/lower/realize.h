// Turns what steps have only declared into plain stages, guards and layouts.
#pragma once

#include "arith/options.h"
#include "ir/program.h"

namespace tilesmith {

/// A const with a layout gets a stage that copies it. A rolling buffer gets its window and the
/// guard that skips what it already holds, and a scan keeps only the steps that are needed. Loops
/// under an unrolling hint become unrolled loops.
Program realize(Program program, const ArithOptions& options);

/// Makes each stage stop at the lengths of its open axes, where it ran up to their capacities.
Program guarded_by_lengths(Program program);

}  // namespace tilesmith
