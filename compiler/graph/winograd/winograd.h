// Winograd's minimal filtering for convolutions. Tiles of the data and the weights are transformed,
// multiplied element by element and summed over the channels, and transformed back. For a 3x3
// filter, tiles of 2, 4 and 6 take 2.25, 4 and 5 times fewer multiplications.
#pragma once

#include <array>
#include <optional>

#include "autoschedule/autoschedule.h"
#include "ir/workload.h"

namespace tilesmith {

inline constexpr std::array<int64_t, 3> winograd_tiles = {2, 4, 6};

/// With each convolution rewritten that allows the tile, or nothing if there is none. It is an
/// identity of real numbers, but rounds differently, and mixes all the data of a tile. The weights'
/// transform reads nothing else, so for a const it runs when compiling.
std::optional<Workload> with_winograd(const Workload& workload, int64_t tile);

/// What says when that form must not run. It reads some of the workload's inputs and consts, and
/// its last tensor is a bool: whether an element would spoil an output that does not read it.
Workload winograd_guard(const Workload& workload, int64_t tile);

/// The tile whose form, with its guard, should be fastest. Nothing if the plain form should be.
std::optional<int64_t> usual_winograd_tile(const Workload& workload, const CpuModel& cpu);

}  // namespace tilesmith
