// What a condition says about the ranges and residues of its parts.
#pragma once

#include "arith/context.h"

namespace tilesmith::arith {

/// Adds to what `context` knows. `condition` is taken whole: conjunctions are split by the caller.
Facts facts_from(Context& context, Expr condition);

}  // namespace tilesmith::arith
