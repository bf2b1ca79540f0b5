// Compiling with what a database holds.
#pragma once

#include "graph/partition.h"
#include "tune/forms.h"

namespace tilesmith::tune {

/// Plans the layouts from the database's times, and gives each task its best schedule that still
/// replays. Any other keeps the default. Returns what the user should be warned of.
std::vector<std::string> apply_records(const Database& database, const Freedom& freedom,
                                       Workload& model, Partition& parts);

/// If some of the tasks were tuned, but only for other targets.
std::optional<std::string> other_targets_warning(const Database& database,
                                                 std::span<const Task> tasks,
                                                 const Platform& platform);

}  // namespace tilesmith::tune
