// Firing rules.
#pragma once

#include "arith/context.h"
#include "arith/rules/rules.h"

namespace tilesmith::arith {

/// The right side of the first rule that matches `e` at its top, whose guard is proved, and whose
/// result brings in no fault. Null if there is none.
///
/// Operands of commutative integer operations match in either order. While simplifying, `a + b`
/// matches a sum of indices with one term for one side and all the others for the other side.
Expr apply_rules(Context& context, Phase phase, Expr e);

}  // namespace tilesmith::arith
