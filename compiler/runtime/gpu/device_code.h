// A model's kernels for a device, as plain data.
#pragma once

#include <vector>

#include "runtime/formula.h"
#include "runtime/gpu/device.h"

namespace tilesmith {

struct DeviceLaunch {
  std::string function;
  LaunchShape shape;
  /// Places among the kernel's parameters. The one after the last stands for the workspace.
  std::vector<size_t> arguments;
  /// Of the kernel's sizes. They stand for `shape.blocks`, if any of those is open.
  std::vector<Formula> open_blocks = {};
};

/// The most that any launch uses of each of a device's limits.
struct DeviceNeeds {
  int64_t threads = 0;
  std::array<int64_t, 6> extents = {};
  int64_t shared_bytes = 0;
  bool f64 = false;
};

struct DeviceCode {
  struct Launches {
    std::vector<DeviceLaunch> setup;
    std::vector<DeviceLaunch> body;
  };

  std::string source;
  std::vector<Launches> kernels;
  DeviceNeeds needs;
};

/// Throws UnfitKernel if the device has less.
void require_fit(const DeviceNeeds& needs, const DeviceInfo& device);

LaunchShape shape_at(const DeviceLaunch& launch, std::span<const int64_t> sizes);

/// `memory` has each of the kernel's parameters, and then its workspace.
void launch_all(Device& device, const DeviceModule& module, std::span<const DeviceLaunch> launches,
                std::span<const DeviceMemory> memory, std::span<const int64_t> sizes = {});

}  // namespace tilesmith
