// From a kernel for a GPU to something that runs on a device.
#pragma once

#include <memory>

#include "codegen/gpu/source.h"
#include "runtime/gpu/device.h"

namespace tilesmith {

/// The first device for a GPU target. Throws MissingDependency.
std::unique_ptr<Device> open_device(const Target& target);
/// With the limits of its device, if its model is `native`.
Target resolved(Target target);
/// As NVRTC numbers it: 87 for `cuda:sm_87`. Nothing for other models.
std::optional<int> architecture_of(const Target& target);

/// Under its default schedule. Throws InputError if the target lacks a type that it uses.
Kernel default_kernel(const Workload& workload, const Target& target);

LaunchShape shape_of(const GpuFunction& function);
/// Throws MissingDependency if the device has less than the kernel needs.
void require_fit(const Kernel& kernel, const DeviceInfo& device);

/// `memory` has each of the kernel's parameters, and then its workspace.
void launch_all(Device& device, const DeviceModule& module, std::span<const GpuFunction> functions,
                std::span<const DeviceMemory> memory);

}  // namespace tilesmith
