// Where the neighbouring terms of a reduction lie in an operand.
#pragma once

#include <optional>

#include "ir/expr.h"

namespace tilesmith {

/// The dimension in which `load` moves by one element as `var` advances, if it moves in no other.
/// For `X[c, x * 2 + r]` and `r`, that is 1.
std::optional<size_t> dimension_walked_by(Expr load, Expr var);

}  // namespace tilesmith
