// Keeps only the last few steps of a scan whose earlier ones nothing needs, as in a fold.
//
//   for t<1000                                    for t<1000
//     S[t] = select(t > 0, S[t - 1], 0) + ...  =>   S[t % 2] = select(t > 0, S[(t - 1) % 2], 0) +
//     ...
//   Y[] = S[999]                                  Y[] = S[999 % 2]
//
// Why it is sound. Call the elements that differ only in their step a column. Each column is
// written once, with its steps in order, so a step lasts until the one a window later is written.
// The scan looks back less far than that, and the other readers take only the newest step, or ones
// within a window of the end.

#pragma once

#include "arith/options.h"
#include "ir/program.h"

namespace tilesmith {

/// Gives each such scan a layout.
void fold_storage(Program& program, const ArithOptions& options);

}  // namespace tilesmith
