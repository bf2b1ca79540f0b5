// How far a loop must run, given a guard on an open size.
//
//   for io<1024                   With `ii` at its least, the guard needs `io * 4 < n`.
//     for ii<4                    So no iteration from (n + 3) // 4 on passes it.
//       if io * 4 + ii < n

#pragma once

#include <span>

#include "arith/analyzer.h"

namespace tilesmith {

/// An expression of sizes and of the `fixed` variables that `var` is below wherever `condition`
/// holds. Null if none is found. The analyzer knows the ranges of all variables.
Expr trips_under(const Analyzer& analyzer, Expr condition, Expr var, std::span<const Expr> fixed);

/// `trips` within [0, extent]. Null if that depends on no size, or if `trips` is null.
Expr fewer_trips(const Analyzer& analyzer, Expr trips, int64_t extent);

/// `axis`, with those as its length. They depend on no variable.
Axis fitted(const Analyzer& analyzer, Axis axis, Expr trips);

}  // namespace tilesmith
