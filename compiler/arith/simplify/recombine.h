// Putting back together what splitting and fusing took apart, by u = u // c * c + u % c.
#pragma once

#include "arith/context.h"

namespace tilesmith::arith {

/// Joins quotients and remainders that have the very same operands. It runs before the atoms are
/// simplified, which may take the two in different directions.
Sum join_divisions(Sum sum);

/// For a sum of simplified atoms, in which a quotient and its remainder need not look alike.
Sum recombine(Context& context, Sum sum);

}  // namespace tilesmith::arith
