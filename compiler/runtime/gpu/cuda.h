// An NVIDIA GPU, through the CUDA driver API.
#pragma once

#include "runtime/gpu/device.h"

namespace tilesmith {

/// The first device. Throws MissingDependency.
std::unique_ptr<Device> open_cuda_device();

}  // namespace tilesmith
