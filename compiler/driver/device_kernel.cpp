#include "driver/device_kernel.h"

#include "lower/gpu/limits.h"

#include "lower/lower.h"
#include "runtime/gpu/cuda.h"
#include "runtime/gpu/opencl.h"
#include "schedule/default_schedule.h"

namespace tilesmith {

std::unique_ptr<Device> open_device(const Target& target) {
  return target.kind == Target::Kind::Cuda ? open_cuda_device()
                                           : std::move(open_opencl_devices().front());
}

Target resolved(Target target) {
  if (target.model == native_model) target.limits = open_device(target)->info().limits;
  return target;
}

std::optional<int> architecture_of(const Target& target) {
  return target.model.starts_with("sm_") ? std::optional(std::stoi(target.model.substr(3)))
                                         : std::nullopt;
}

Kernel default_kernel(const Workload& workload, const Target& target) {
  Refusable<Kernel> kernel = lower(default_schedule(workload, {.target = target}).program());
  if (kernel) return *std::move(kernel);
  if (kernel.error().check == checks::type_limit.name) throw InputError(kernel.error().reason);
  internal_error("lowering refused a default schedule: " + kernel.error().reason);
}

LaunchShape shape_of(const GpuFunction& function) {
  LaunchShape shape{.dynamic_shared_bytes = static_cast<unsigned>(function.dynamic_shared_bytes)};
  for (size_t i = 0; i < 3; ++i) {
    shape.blocks[i] = static_cast<unsigned>(function.grid.block_axes()[i].extent);
    shape.threads[i] = static_cast<unsigned>(function.grid.thread_axes()[i].extent);
  }
  return shape;
}

void require_fit(const Kernel& kernel, const DeviceInfo& device) {
  Kernel there = kernel;
  there.target.model = device.name;
  there.target.limits = device.limits;
  for (const auto check : {check_grids, check_types, check_shared_memory}) {
    if (const auto fits = check(there); !fits) {
      throw MissingDependency(fits.error().reason + ". The target " +
                              to_string(Target{there.target.kind, std::string(native_model), {}}) +
                              " has this device's limits");
    }
  }
}

void launch_all(Device& device, const DeviceModule& module, std::span<const GpuFunction> functions,
                std::span<const DeviceMemory> memory) {
  std::vector<DeviceMemory> arguments;
  for (const GpuFunction& function : functions) {
    arguments.clear();
    for (const size_t place : function.arguments) arguments.push_back(memory[place]);
    device.launch(module, function.name, shape_of(function), arguments);
  }
}

}  // namespace tilesmith
