#include "driver/device_kernel.h"

#include "driver/formulas.h"
#include "lower/gpu/limits.h"
#include "lower/walk.h"
#include "runtime/gpu/cuda.h"
#include "runtime/gpu/opencl.h"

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

Nvrtc::Output compile_cuda(const std::string& source, const Target& target, const Nvrtc& nvrtc) {
  return nvrtc.compile(source, architecture_of(target).value_or(nvrtc.oldest_architecture()));
}

LaunchShape shape_of(const GpuFunction& function) {
  LaunchShape shape{.dynamic_shared_bytes = static_cast<unsigned>(function.dynamic_shared_bytes)};
  for (size_t i = 0; i < 3; ++i) {
    shape.blocks[i] = static_cast<unsigned>(function.grid.block_axes()[i].extent);
    shape.threads[i] = static_cast<unsigned>(function.grid.thread_axes()[i].extent);
  }
  return shape;
}

std::vector<DeviceLaunch> launches_of(std::span<const GpuFunction> functions,
                                      const Kernel& kernel) {
  std::vector<DeviceLaunch> launches;
  for (const GpuFunction& function : functions) {
    DeviceLaunch& launch =
        launches.emplace_back(function.name, shape_of(function), function.arguments);
    for (const Expr blocks : open_shape_of(function.grid.block_axes()))
      launch.open_blocks.push_back(formula_of(blocks, kernel.sizes));
  }
  return launches;
}

DeviceNeeds needs_of(std::span<const Kernel> kernels) {
  DeviceNeeds needs;
  for (Kernel kernel : kernels) {
    for_each_launch(kernel, [&](const Launch& launch) {
      needs.threads = std::max(needs.threads, launch.grid.threads());
      for (size_t axis = 0; axis < needs.extents.size(); ++axis) {
        if (launch.grid.axes[axis].open) continue;
        needs.extents[axis] = std::max(needs.extents[axis], launch.grid.axes[axis].extent);
      }
      needs.shared_bytes = std::max(needs.shared_bytes, launch.shared_bytes);
    });
    kernel.target.limits.f64 = false;
    needs.f64 = needs.f64 || !check_types(kernel);
  }
  return needs;
}

DeviceCode device_code(std::span<const Kernel> kernels) {
  if (kernels.empty()) return {};
  DeviceCode code = {.needs = needs_of(kernels)};
  GpuSource source(kernels[0].target.kind);
  for (const Kernel& kernel : kernels) {
    const auto [setup, body] = source.add(kernel);
    code.kernels.push_back({launches_of(setup, kernel), launches_of(body, kernel)});
  }
  code.source = source.text();
  return code;
}

}  // namespace tilesmith
