// From mathematical integers to the operations that a machine has. Both functions take an
// expression of any type, give an equal one, and are driven by rules that `prove` checks.
#pragma once

#include "arith/analyzer.h"

namespace tilesmith {

/// Leaves no integer division but `truncdiv` and `truncmod` of data. Indices are divided in the
/// cheapest type that their signs and ranges allow, as in `index(truncdiv(u32(a), u32(b)))`.
Expr lower_divisions(const Analyzer& analyzer, Expr e);

/// Computes comparisons, `min` and `max` of indices in 32 bits where their operands are proved to
/// fit, and likewise the sums under them and under lowered divisions. Other sums stay as they are.
Expr narrow(const Analyzer& analyzer, Expr e);

}  // namespace tilesmith
