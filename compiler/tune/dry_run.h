// Draws candidates and builds them, where nothing can measure them.
#pragma once

#include "graph/partition.h"
#include "tune/session.h"

namespace tilesmith::tune {

struct DryTask {
  std::string name;
  int64_t drawn = 0;  ///< Distinct ones, and fewer than were asked for only if there are no more.
  int64_t valid = 0;
};

/// `options.trials` for each task. A CUDA kernel is valid once NVRTC has compiled it, and any other
/// once its code is generated. `on_task` hears of each task that is done. Throws MissingDependency.
std::vector<DryTask> dry_run(std::span<const Task> tasks, const TuneOptions& options,
                             FailureLog& failures,
                             const std::function<void(const DryTask&)>& on_task);

}  // namespace tilesmith::tune
