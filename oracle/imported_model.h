// Takes an imported model through the graph passes and the oracles, once.
#pragma once

#include <span>
#include <string>

#include "graph/passes.h"
#include "oracle/check.h"
#include "oracle/test_folder.h"

namespace tilesmith::oracle {

/// The blame for a fault that has yet to be traced to a task or a pass.
inline constexpr std::string_view untraced = "graph";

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
std::optional<Finding> finding_in(const Task& task, const CheckOptions& options);

/// What the reference needs: the consts and the inputs, by the workload's names for them.
Arrays given_values(const Model& model, const Arrays& inputs);

}  // namespace tilesmith::oracle
