// Fusion: cuts a model into tasks, each of which becomes one kernel.
#pragma once

#include <string>
#include <vector>

#include "graph/task.h"
#include "ir/trace.h"

namespace tilesmith {

struct Task {
  std::string name;  ///< After the main tensor of its first call.
  Workload workload;
  /// From a tuning database, in the place of the default schedule.
  std::optional<Trace> tuned = {};
  /// Whether its workload is a form that rounds differently from the model's.
  bool is_rewritten = false;
  /// True of the two tasks that follow a rewritten one: its guard, and then its plain form.
  bool stands_by = false;
};

struct TaskCall {
  size_t task;
  TaskArguments arguments;

  /// Holds if the bool `flag`, a scalar that an earlier call has made, is `wanted`.
  struct Condition {
    TensorName flag;
    bool wanted = true;
  };
  std::optional<Condition> only_if = {};
};

struct PartitionOptions {
  /// Otherwise each tensor is a task.
  bool fuses = true;
  /// Of the CPU for which tasks are chained, or 0 if none are. See chains.h.
  int64_t cache_bytes = 0;
  /// Otherwise a task takes its consts as inputs, and so prepares nothing when it is compiled.
  bool packs_weights = true;
};

struct Partition {
  std::vector<Task> tasks;      ///< No two are equal.
  std::vector<TaskCall> calls;  ///< In an order in which they can run.
};

/// A task has one output and, unless it works on rows one by one as a softmax does, at most one
/// reduction or scan, its anchor. With the anchor go the elementwise tensors after it, and then
/// whatever other tensors are read by that task alone:
///
///     let Pad[c<8, x<10]: f32 = select(x >= 1 and x < 9, X[c, x - 1], 0.0)    # a producer
///     let Conv[f<4, x<8]: f32 = sum(c<8, r<3; Pad[c, x + r] * W[f, c, r])     # the anchor
///     let Sum[f<4, x<8]: f32 = Conv[f, x] + Skip[f, x]                        # its epilogue
///     output Y[f<4, x<8]: f32 = max(Sum[f, x], 0.0)
///
/// For a CPU, some of those are then joined into chains.
Partition partition(const Workload& model, const PartitionOptions& options = {});

/// The whole of a workload as one task, under its own names.
Partition single_task(const std::string& name, const Workload& workload);

}  // namespace tilesmith
