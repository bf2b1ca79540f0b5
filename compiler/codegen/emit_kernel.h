// Statements as LLVM IR.
#pragma once

#include "ir/kernel.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace tilesmith {

/// Instructions that LLVM would not find by itself.
struct CpuFeatures {
  bool byte_dot_product = false;
};

/// Defines the two entries of native_code.h for a kernel that has been through every pass.
void emit_kernel(const Kernel& kernel, llvm::Module& module, const CpuFeatures& features);

}  // namespace tilesmith
