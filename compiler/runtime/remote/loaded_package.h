// A package in the worker's memory, ready to run.
#pragma once

#include <memory>

#include "runtime/cpu_runner.h"
#include "runtime/gpu/device_runner.h"
#include "runtime/remote/protocol.h"

namespace tilesmith::remote {

class LoadedPackage {
 public:
  /// Allocates what a CPU needs, and runs nothing. The plan has its constants. Without a device the
  /// package is for the pool. Both outlive this.
  LoadedPackage(Package package, std::vector<Array> inputs, ThreadPool& pool, Device* device);

  /// Builds or links the code, and runs each `setup`.
  void launch();

  /// Returns its milliseconds. Without copies, a device takes them by its own clock.
  double run(bool with_copies);

  /// Takes what the plan reads in every run, its inputs aside, out of the CPU's caches.
  void evict_weights() const;

  /// As the last run left them.
  std::span<const Array> outputs();

 private:
  std::vector<KernelEntry> entries(std::string (*symbol)(size_t)) const;

  Package package_;
  std::vector<Array> inputs_;
  std::vector<Array> outputs_;
  std::vector<void*> input_addresses_;
  std::vector<void*> output_addresses_;
  ThreadPool& pool_;
  Device* device_;
  std::shared_ptr<void> library_;
  std::optional<CpuRunner> on_cpu_;
  std::optional<DeviceRunner> on_device_;
};

}  // namespace tilesmith::remote
