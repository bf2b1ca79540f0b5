// Winograd's minimal filtering for 3x3 convolutions of stride 1. Tiles of the data and the weights
// are transformed, multiplied element by element and summed over the channels, and transformed
// back. With tiles of 2 that takes 2.25 times fewer multiplications, and with tiles of 4, 4 times.
#pragma once

#include <array>
#include <optional>

#include "ir/workload.h"

namespace tilesmith {

inline constexpr std::array<int64_t, 2> winograd_tiles = {2, 4};

/// With each such convolution rewritten whose operands no reduction makes, or nothing if there is
/// none. It is an identity of real numbers, but rounds differently, and mixes all the data of a
/// tile. The weights' transform reads nothing else, so for a const it runs when compiling.
std::optional<Workload> with_winograd(const Workload& workload, int64_t tile);

/// What says when that form must not run. It reads some of the workload's inputs and consts, and
/// its last tensor is a bool: whether an element would spoil an output that does not read it.
Workload winograd_guard(const Workload& workload, int64_t tile);

}  // namespace tilesmith
