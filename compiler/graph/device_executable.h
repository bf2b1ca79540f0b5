// Runs a model's tasks on a device, one after another.
#pragma once

#include <functional>

#include "driver/device_kernel.h"
#include "graph/model.h"
#include "graph/partition.h"

namespace tilesmith {

/// Tensors stay on the device between tasks. Only inputs and outputs are copied.
class DeviceExecutable {
 public:
  /// `kernels` are each task's. Every call gets its consts, and its `setup` runs. `device` outlives
  /// this.
  DeviceExecutable(const Model& model, std::span<const TaskCall> calls,
                   std::span<const Kernel> kernels, Device& device);

  /// As `Executable::run`.
  const Arrays& run(const Arrays& inputs, const std::function<void(size_t)>& after_call = {});

 private:
  struct Call {
    std::vector<GpuFunction> functions;
    std::vector<DeviceMemory> memory;
  };

  Device* device_;
  DeviceModule module_;
  std::vector<Call> calls_;
  std::map<std::string, DeviceMemory> inputs_;  ///< By the names of the ports.
  std::map<std::string, DeviceMemory> results_;
  Arrays outputs_;
};

}  // namespace tilesmith
