// What a tuning run that was cut short might have left, for the compiler to build a model from.
#pragma once

#include "fuzz/counters.h"
#include "graph/passes.h"

namespace tilesmith::fuzz {

/// Fills a database in part: made-up times, which draw a plan of layouts, and traces from the
/// tuner's spaces, of which some are damaged. Then applies it. Blocks are small, as the graphs are.
void tune_at_random(uint64_t seed, Counters& counters, Workload& model, Partition& parts,
                    const PassNames& skipped);

}  // namespace tilesmith::fuzz
