// Statements as LLVM IR.
#pragma once

#include "codegen/native_code.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace tilesmith {

/// Defines the two entries for a kernel that has been through every pass.
void emit_kernel(const Kernel& kernel, llvm::Module& module, const CodeOptions& options);

}  // namespace tilesmith
