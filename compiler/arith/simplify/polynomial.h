// Index expressions as polynomials, for lengths such as `batch * (past + tokens)`. Whatever is no
// sum or product is an unknown.

#pragma once

#include "ir/expr.h"

namespace tilesmith {

/// With every product multiplied out, and the terms in one order: equal polynomials are the same
/// expression. `e` itself, if a coefficient would leave 64 bits or the terms are too many.
Expr multiplied_out(Expr e);

/// The polynomial that gives `dividend` when it is multiplied by `divisor`. Null if there is none.
Expr exact_quotient(Expr dividend, Expr divisor);

}  // namespace tilesmith
