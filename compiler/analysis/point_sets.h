// The questions of access_sets.h, answered by listing points. Dimensions that share no loop are
// listed apart, so the cost is usually that of one axis and not of the tensor.
#pragma once

#include <span>

#include "analysis/region.h"

namespace tilesmith {

bool covers_pointwise(std::span<const Axis> fixed, std::span<const Access> writes,
                      const Access& read, std::span<const int64_t> shape);

bool determines_pointwise(std::span<const Axis> fixed, std::span<const Access> accesses,
                          std::span<const Axis> loops, std::span<const int64_t> shape);

}  // namespace tilesmith
