// Puts into a partition the form that was chosen for each task.
#pragma once

#include <functional>

#include "graph/partition.h"
#include "support/machine/cpu.h"

namespace tilesmith {

/// A workload with a task's interface and its values, perhaps with a schedule.
struct ChosenForm {
  Workload workload;
  std::optional<Trace> trace = {};
  std::optional<int64_t> winograd_tile = {};
};

/// What a model's task becomes where nothing has been measured.
ChosenForm usual_form(const Workload& task, const Cpu& cpu);

/// `choose` is asked once for each task that is called. A Winograd form is followed by its guard
/// and its plain form, which stand by, and takes three calls: the guard's lets one of the other two
/// run. `model` gets the flags that say which.
Partition with_forms(std::span<const Task> tasks, std::span<const TaskCall> calls,
                     const std::function<ChosenForm(size_t task)>& choose, Workload& model);

}  // namespace tilesmith
