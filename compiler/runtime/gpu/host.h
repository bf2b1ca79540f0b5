// The host in the place of a CUDA device.
#pragma once

#include "runtime/gpu/host_module.h"

namespace tilesmith {

std::unique_ptr<Device> open_host_device(HostBuild build);

}  // namespace tilesmith
