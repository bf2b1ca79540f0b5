// Tunes a whole program: shares the time among its tasks, and plans its layouts.
#pragma once

#include "graph/partition.h"
#include "tune/session.h"

namespace tilesmith::tune {

/// Ends when the time or the trials are spent, or the spaces used up. All that it finds is in the
/// database, from which `apply_records` makes the same plan.
Status tune(const Workload& model, Partition parts, const TuneOptions& options, Database& database,
            Measurer& measurer);

}  // namespace tilesmith::tune
