// The two questions that legality comes down to. Each is tried by analysis, and then by trying
// every point where there are few enough. True is a proof; false may only mean "not shown".
#pragma once

#include <span>

#include "analysis/footprint.h"

namespace tilesmith {

/// Whether, for each value of `fixed`, every element of a tensor of this shape that `read` touches
/// is touched by one of `writes`.
bool covers(const ArithOptions& options, std::span<const Axis> fixed,
            std::span<const Access> writes, const Access& read, std::span<const int64_t> shape);

/// Whether, for each value of `fixed`, the element touched tells the value of each of `loops`,
/// whichever of the accesses touches it. They all have those loops.
bool determines(const ArithOptions& options, std::span<const Axis> fixed,
                std::span<const Access> accesses, std::span<const Axis> loops,
                std::span<const int64_t> shape);

/// `membership`, found for any element of the shape and then taken at `indices`. Those stand in the
/// condition whole, and the same question gets the same condition wherever it is asked.
Membership membership_at(const Analyzer& outer, const Access& access,
                         std::span<const int64_t> shape, std::span<const Expr> indices);

/// Variables that range over a tensor of this shape, under names that nothing else has.
std::vector<Axis> element_axes(Arena& arena, std::span<const int64_t> shape);

}  // namespace tilesmith
