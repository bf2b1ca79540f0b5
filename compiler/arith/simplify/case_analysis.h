// Simplifying by looking at each side of a condition. These look at small expressions only, since
// they repeat work, and give null where they find nothing.
#pragma once

#include "arith/context.h"

namespace tilesmith::arith {

/// For `and` and `or`: drops a side that is decided wherever the other leaves it any say.
Expr without_implied_side(Context& context, Expr e);

/// For a select: the branch that would also do where the other is picked.
Expr without_needless_branch(Context& context, Expr e);

/// For a sum with several choices in it, such as min(x, y) + max(-x, -y): its value, if that is the
/// same whichever way one of them goes.
Expr same_in_each_case(Context& context, Expr e);

}  // namespace tilesmith::arith
