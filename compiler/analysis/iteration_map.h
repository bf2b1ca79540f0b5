// Iteration maps: which loops can be recovered from the element that they access.
//
// The problem. A loop may run in parallel if no two of its iterations write the same element. After
// splits and fusions an index is a nest of products, quotients and remainders, and there are too
// many iterations to compare. But if the loop can be written as a function of the element, then
// equal elements mean equal iterations.
//
// An example. For B[f // 3, f % 3 * 4 + j] with f<6 and j<4, and the element (x, y):
//
//   f % 3 * 4 + j = y    The first term moves in steps of 4, and j spans less than one. So
//                        j = y % 4 and f % 3 = y // 4.
//   f // 3 = x           A quotient and its remainder give their dividend: f = x * 3 + y // 4.
//
// Why it is sound. The solver starts from `index = element`, and only adds equations that follow
// from those it has, under the loops' ranges and the access's condition. It may miss a solution,
// and the caller then lists points or refuses; it cannot invent one. A solution that could overflow
// is dropped.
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
