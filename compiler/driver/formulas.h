// From lengths to the formulas that a runtime works out.

#pragma once

#include <span>

#include "ir/expr.h"
#include "runtime/formula.h"

namespace tilesmith {

/// `sizes` has all of those in `length`, which may be null for 0.
Formula formula_of(Expr length, std::span<const Expr> sizes);

}  // namespace tilesmith
