// OpenCL devices.
#pragma once

#include <vector>

#include "runtime/gpu/device.h"
#include "runtime/gpu/library.h"

namespace tilesmith {

/// The devices that the ICD loader knows, GPUs first. TILESMITH_OPENCL_DEVICE keeps those whose
/// names hold its text. Throws MissingDependency if that leaves none.
std::vector<std::unique_ptr<Device>> open_opencl_devices();
/// The devices of one implementation, whose compiler also gets `options`.
std::vector<std::unique_ptr<Device>> open_opencl_devices(const Library& library,
                                                         const std::string& options);

}  // namespace tilesmith
