// What a plan computes, read back as one workload: each call's definitions, on whatever the memory
// that it is given holds by then. So a tensor that is overwritten too soon shows, as does a wrong
// argument.
//
// Each basic block is read once, with its parameters as inputs and what it hands on as outputs. It
// starts with the memory that every jump to it leaves intact, and a jump back must leave intact
// all that the loop has read from before. So by induction a verdict holds for any number of trips.
#pragma once

#include <expected>

#include "graph/model.h"
#include "graph/partition.h"
#include "ir/kernel.h"
#include "runtime/plan.h"

namespace tilesmith::oracle {

/// A task, as far as a plan is concerned.
struct PlannedTask {
  const Kernel* kernel;
  Workload meaning;  ///< What the kernel has been found to compute, at the sizes in question.
};

/// Each guard is taken to say `guards_say`. The inputs and the outputs have the model's names. The
/// error is the first thing that the plan does wrong.
std::expected<Workload, std::string> workload_of(const Plan& plan, const Model& model,
                                                 const SizeValues& sizes,
                                                 std::span<const TaskCall> calls,
                                                 std::span<const PlannedTask> tasks,
                                                 bool guards_say);

}  // namespace tilesmith::oracle
