// Runs a model's tasks, one after another.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/passes.h"
#include "graph/planner.h"
#include "runtime/gpu/device.h"
#include "runtime/plan_runner.h"

namespace tilesmith {

/// Owns the model's outputs and all its scratch memory.
class Executable {
 public:
  /// `modules` are each task's. Every call gets its consts, and its `setup` runs. `pool` outlives
  /// this.
  Executable(const Model& model, std::span<const TaskCall> calls, std::span<const Module> modules,
             ThreadPool& pool);
  /// Likewise on a device, which outlives this.
  Executable(const Model& model, std::span<const TaskCall> calls, std::span<const Module> modules,
             Device& device);

  /// `inputs` holds each of the model's, by its port's name. The outputs go by theirs, and the next
  /// run overwrites them. Throws InputError for an index or a size that is out of range.
  const Arrays& run(const Arrays& inputs, const AfterCall& after_call = {});

  /// After a run on a device: the milliseconds that its launches take without the copies.
  double time_launches();

  /// Each task's, on a CPU.
  const std::vector<CompiledKernel>& code() const { return code_; }

 private:
  std::vector<CompiledKernel> code_;
  std::unique_ptr<PlanRunner> runner_;
  Arrays outputs_;
};

}  // namespace tilesmith
