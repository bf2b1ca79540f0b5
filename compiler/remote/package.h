// Compiles kernels for a worker.
#pragma once

#include "graph/model.h"
#include "graph/partition.h"
#include "ir/kernel.h"
#include "remote/worker.h"

namespace tilesmith::remote {

/// One kernel, whose values come later.
struct KernelPackage {
  Package package;
  std::vector<std::string> constants;  ///< The names of those that the plan lacks.

  /// `values` has the inputs and the consts.
  void load(Worker& worker, const Arrays& values) const;
};

inline auto members(KernelPackage& kernel) {
  auto& [a, b] = kernel;
  return std::tie(a, b);
}

/// These throw MissingDependency without a linker.
KernelPackage package_kernel(const Kernel& kernel, const Cpu& cpu);

/// `kernels` are each task's, and `inputs` go by the names of the model's ports.
void load_model(Worker& worker, const Model& model, std::span<const TaskCall> calls,
                std::span<const Kernel> kernels, const Arrays& inputs);

}  // namespace tilesmith::remote
