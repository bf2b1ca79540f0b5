// Bounds in terms of open sizes. Where i < b and j < s, the greatest `i * s + j` is `b * s - 1`.

#pragma once

#include <span>

#include "arith/analyzer.h"
#include "ir/workload.h"

namespace tilesmith {

/// A length that `index` never exceeds, as `axes` run over their own lengths.
Expr greatest(const Analyzer& analyzer, Expr index, std::span<const Axis> axes);
Expr least(const Analyzer& analyzer, Expr index, std::span<const Axis> axes);

/// Also knowing that each axis is below its length, and so that no factor of that is 0.
Analyzer within_lengths(Analyzer analyzer, std::span<const Axis> axes);

/// Whether `a <= b` can be proved, for two lengths.
bool is_at_most(const Analyzer& analyzer, Expr a, Expr b);

}  // namespace tilesmith
