// What kernels are tuned for.
#pragma once

#include "ir/case.h"
#include "ir/target.h"
#include "support/machine/cpu.h"

namespace tilesmith::remote {
struct MachineInfo;
}

namespace tilesmith::tune {

struct Platform {
  Target target;
  Cpu cpu = native_cpu();
  SizeValues sizes = {};  ///< At which open ones are timed. A record serves all sizes.
};

/// With the machine's CPU, and with its device's limits if the target's model is `native`.
Platform platform_of(Target target, const remote::MachineInfo& machine);

/// A GPU target's name, or an architecture and the bits of its vectors, as in `x86-64/256`.
std::string target_name(const Platform& platform);

}  // namespace tilesmith::tune
