// A rewrite may not bring in a fault: an overflow, a division by zero, or an unguarded load.
#pragma once

#include "arith/context.h"

namespace tilesmith::arith {

/// Whether `e` can be evaluated wherever all of `evaluated` are.
bool can_evaluate(Context& context, Expr e, std::span<const Expr> evaluated);

/// Likewise for an `e` that equals an expression which is evaluated there, so that its own value
/// is known to fit.
bool can_stand_in(Context& context, Expr e, std::span<const Expr> evaluated);

}  // namespace tilesmith::arith
