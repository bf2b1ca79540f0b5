// Whole cases: a workload, a seed for its inputs, and a trace that the compiler accepted.
#pragma once

#include "fuzz/target.h"
#include "ir/case.h"

namespace tilesmith::fuzz {

enum class Extents : uint8_t { Closed, Open };

/// It expects `safe`, so that it passes once a missing legality check has been added. Both
/// functions observe its `stages`, `iterations` and `changing steps`.
Case generate_case(Choices& choices, Context& context, const Target& target = {},
                   Extents extents = Extents::Closed);

/// Likewise for a GPU, with the schedules that people and tuners write there.
Case generate_gpu_shaped_case(Choices& choices, Context& context, const Target& target,
                              Extents extents = Extents::Closed);

/// One time in three, with those of a few near misses that the compiler finds valid.
Workload with_near_misses(Choices& choices, Context& context, Workload workload);

/// A neighbour of `tile`, whose workload is valid.
Case mutate_case(Choices& choices, Context& context, Case tile);

}  // namespace tilesmith::fuzz
