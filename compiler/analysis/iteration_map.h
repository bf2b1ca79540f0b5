// Iteration maps: which loops can be recovered from the element that they access.
#pragma once

#include <span>

#include "analysis/region.h"
#include "ir/traverse.h"

namespace tilesmith {

/// For each of the access's loops that `element` and the fixed variables determine, its value in
/// those terms. `element` has one expression for each index. The values are right wherever the
/// access's condition holds and its indices equal `element`, and can be evaluated anywhere.
/// The access is one-to-one if every loop is in the result.
Substitution invert(const Analyzer& analyzer, const Access& access, std::span<const Expr> element);

}  // namespace tilesmith
