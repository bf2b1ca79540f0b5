// A workload must be valid at every size, also at those that a requirement rules out. So a read
// that is not provably within its tensor is clamped, which changes nothing in a run that goes on.
//
//   input X: f32[n]     input Y: f32[m]          # n == m is required
//   output Z[i<n]: f32 = X[i] + Y[i]       =>    X[i] + Y[max(min(i, m - 1), 0)]
#pragma once

#include "ir/workload.h"

namespace tilesmith {

Workload with_safe_reads(Workload workload);

}  // namespace tilesmith
