// The checks on a workload that need bounds.
#pragma once

#include "ir/workload.h"

namespace tilesmith {

/// Throws InputError, with the position and a point at fault, unless index arithmetic fits 64 bits,
/// no index divisor is zero, and each read is in bounds under the `select` conditions around it.
void validate(const Workload& workload);

}  // namespace tilesmith
