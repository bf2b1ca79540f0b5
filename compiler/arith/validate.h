// The checks on a workload that need bounds.
#pragma once

#include "arith/variables.h"
#include "ir/workload.h"

namespace tilesmith {

/// Throws InputError, with the position and a point at fault, unless index arithmetic fits 64 bits,
/// no index divisor is zero, no length is negative, and each read is in bounds under the `select`
/// conditions around it. That must hold at every size, and the first two up to each axis's
/// capacity.
void validate(const Workload& workload);

/// Likewise for an expression that reads no memory, and has no variables but these.
void validate(Expr e, std::span<const Variable> variables, const Positions& positions = {});

}  // namespace tilesmith
