// Constant bounds and congruences. They hold wherever the expression is evaluated without fault.
#pragma once

#include "arith/context.h"

namespace tilesmith::arith {

/// One operation at a time, so it misses that the terms of a sum may depend on one another.
Summary summarize(Context& context, Expr e);

/// Of an integer or a bool. Never empty.
Range range_of(Context& context, Expr e);
/// A sum need not fit 64 bits, though its atoms do.
Range range_of(Context& context, const Sum& sum);
/// Of `a - b`, taken exactly.
Range difference_of(Context& context, Expr a, Expr b);

/// Of the comparison `a op b`, as a bool.
Range truth_of(Context& context, Op op, Expr a, Expr b);

}  // namespace tilesmith::arith
