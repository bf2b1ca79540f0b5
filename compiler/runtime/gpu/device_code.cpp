#include "runtime/gpu/device_code.h"

#include <fmt/core.h>

#include <algorithm>

namespace tilesmith {

void require_fit(const DeviceNeeds& needs, const DeviceInfo& device) {
  constexpr std::string_view advice =
      "Compile for a target with this device's limits, as the model `native` has them";
  const GpuLimits& limits = device.limits;
  const auto require = [&](int64_t needed, std::string_view what, int64_t limit) {
    if (needed <= limit) return;
    throw UnfitKernel(fmt::format("a kernel needs {} {}, but {} has {}. {}", needed, what,
                                  device.name, limit, advice));
  };
  require(needs.threads, "threads a block", limits.threads);
  for (size_t axis = 0; axis < needs.extents.size(); ++axis) {
    require(needs.extents[axis],
            fmt::format("{} along {}", axis < 3 ? "blocks" : "threads", "xyz"[axis % 3]),
            limits.extents[axis]);
  }
  require(needs.shared_bytes, "bytes of shared memory a block", limits.shared_bytes);
  if (needs.f64 && !limits.f64)
    throw UnfitKernel(fmt::format("a kernel needs f64, which {} lacks", device.name));
}

LaunchShape shape_at(const DeviceLaunch& launch, std::span<const int64_t> sizes) {
  LaunchShape shape = launch.shape;
  for (size_t axis = 0; axis < launch.open_blocks.size(); ++axis)
    shape.blocks[axis] = static_cast<unsigned>(launch.open_blocks[axis].at(sizes));
  return shape;
}

void launch_all(Device& device, const DeviceModule& module, std::span<const DeviceLaunch> launches,
                std::span<const DeviceMemory> memory, std::span<const int64_t> sizes) {
  std::vector<DeviceMemory> arguments;
  for (const DeviceLaunch& launch : launches) {
    const auto& [function, closed, places, open_blocks] = launch;
    const LaunchShape shape = shape_at(launch, sizes);
    if (!open_blocks.empty()) {
      DeviceNeeds needs;
      for (size_t axis = 0; axis < open_blocks.size(); ++axis)
        needs.extents[axis] = open_blocks[axis].at(sizes);
      require_fit(needs, device.info());
      if (std::ranges::count(shape.blocks, 0U) > 0) continue;
    }
    arguments.clear();
    for (const size_t place : places) arguments.push_back(memory[place]);
    device.launch(module, function, shape, arguments);
  }
}

}  // namespace tilesmith
