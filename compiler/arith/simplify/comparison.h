// Canonical forms of comparisons between indices.
#pragma once

#include "arith/context.h"

namespace tilesmith::arith {

/// The comparison of integers that holds exactly when `op` does not.
Op opposite(Op op);

/// An equal comparison that is nearer to canonical, `e` itself, or null. The canonical ones have
/// the heaviest term on the left, no negative term, no common factor, and the constant on the
/// right. Against a constant they use neither `<=` nor `>`.
Expr reduce_comparison(Context& context, Expr e);

}  // namespace tilesmith::arith
