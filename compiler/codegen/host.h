// LLVM's description of this machine.
#pragma once

#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>

namespace tilesmith {

const llvm::orc::JITTargetMachineBuilder& host_machine();

}  // namespace tilesmith
