// Winograd's minimal filtering for 3x3 convolutions of stride 1. Tiles of the data and the weights
// are transformed, multiplied element by element and summed over the channels, and transformed
// back. With tiles of 2 that takes 2.25 times fewer multiplications, and with tiles of 4, 4 times.
#pragma once

#include <array>
#include <optional>

#include "ir/workload.h"

namespace tilesmith {

inline constexpr std::array<int64_t, 2> winograd_tiles = {2, 4};

/// With each such convolution rewritten, or nothing if there is none. It is an identity of real
/// numbers, but rounds differently, and an infinity or a NaN spreads over its tiles. The weights'
/// transform reads nothing else, so for a const it runs when compiling.
std::optional<Workload> with_winograd(const Workload& workload, int64_t tile);

}  // namespace tilesmith
