// LLVM's description of a CPU.
#pragma once

#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>

#include "support/machine/cpu.h"

namespace tilesmith {

/// The baseline of the architecture, and no feature but those that `cpu` lists.
llvm::orc::JITTargetMachineBuilder machine_for(const Cpu& cpu);

}  // namespace tilesmith
