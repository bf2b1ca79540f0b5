// Takes an imported model through the graph passes and the oracles, once.
#pragma once

#include <span>

#include "graph/passes.h"
#include "oracle/check/models/model_judge.h"

namespace tilesmith::oracle {

/// What the graph passes made.
struct CompiledModel {
  Workload workload;
  std::vector<Task> tasks;
};

/// Stops at the first finding, which it leaves in `verdict`.
CompiledModel check_imported(const Model& model, std::span<const DataSet> sets,
                             const CheckOptions& options, const GraphOptions& passes,
                             Verdict& verdict);

/// What goes wrong with a task alone, on generated values.
std::optional<Finding> finding_in(const Task& task, CheckOptions options);

}  // namespace tilesmith::oracle
