// The simplifier: operands first, then rules and canonical forms until neither applies.
#pragma once

#include "arith/context.h"

namespace tilesmith::arith {

/// An equal expression that can be evaluated wherever `e` can.
Expr simplify(Context& context, Expr e);

/// Repeats `simplify`, so that the result is its own result even under rules that go in circles.
Expr simplify_fully(Context& context, Expr e);

}  // namespace tilesmith::arith
