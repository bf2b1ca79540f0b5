// From a kernel for a GPU to something that runs on a device.
#pragma once

#include <memory>

#include "codegen/gpu/source.h"
#include "runtime/gpu/device_code.h"
#include "runtime/gpu/nvrtc.h"

namespace tilesmith {

/// The first device for a GPU target. Throws MissingDependency.
std::unique_ptr<Device> open_device(const Target& target);
/// With the limits of its device, if its model is `native`.
Target resolved(Target target);
/// As NVRTC numbers it: 87 for `cuda:sm_87`. Nothing for other models.
std::optional<int> architecture_of(const Target& target);
/// For the target's architecture, or else for the oldest that `nvrtc` knows.
Nvrtc::Output compile_cuda(const std::string& source, const Target& target,
                           const Nvrtc& nvrtc = {});

LaunchShape shape_of(const GpuFunction& function);
std::vector<DeviceLaunch> launches_of(std::span<const GpuFunction> functions, const Kernel& kernel);
DeviceNeeds needs_of(std::span<const Kernel> kernels);
/// The kernels are all for one target.
DeviceCode device_code(std::span<const Kernel> kernels);

}  // namespace tilesmith
