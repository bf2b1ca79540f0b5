// Links and packs kernels for a worker.
#pragma once

#include "driver/compile.h"
#include "graph/model.h"
#include "graph/partition.h"
#include "remote/worker.h"

namespace tilesmith::remote {

/// One kernel, whose values come later.
struct KernelPackage {
  Package package;
  std::vector<std::string> constants;  ///< The names of those that the plan lacks.

  /// `values` has the inputs and the consts.
  void load(Worker& worker, const Arrays& values) const;
};

/// These throw MissingDependency without a linker.
KernelPackage package_kernel(const Module& module, const SizeValues& sizes = {});

/// `modules` are each task's, and `inputs` go by the names of the model's ports.
void load_model(Worker& worker, const Model& model, std::span<const TaskCall> calls,
                std::span<const Module> modules, const Arrays& inputs);

/// A worker has to know the shapes of the outputs before a run.
bool can_load(const Model& model);

}  // namespace tilesmith::remote
