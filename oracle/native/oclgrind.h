// Oclgrind, an OpenCL simulator by other hands, as a device.
#pragma once

#include "runtime/gpu/device.h"

namespace tilesmith::oracle {

/// Its `read` throws a Fault if Oclgrind has reported a race, a divergent barrier or a wrong
/// access. Throws MissingDependency.
std::unique_ptr<Device> open_oclgrind();

}  // namespace tilesmith::oracle
