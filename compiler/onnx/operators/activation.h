// The formulas of activations that recurrent layers use too.
#pragma once

#include "ir/expr.h"

namespace tilesmith {

/// `x` where it is positive, and otherwise `alpha * (exp(exponent) - 1)`.
Expr exponential_unit(Expr x, double alpha, Expr exponent);
/// `x * slope + offset`, kept within [0, 1].
Expr ramp(Expr x, double slope, double offset);
Expr sigmoid(Expr x);
/// `log(exp(x) + 1)`, in a form that neither overflows nor loses a small result.
Expr softplus(Expr x);
Expr softsign(Expr x);

}  // namespace tilesmith
