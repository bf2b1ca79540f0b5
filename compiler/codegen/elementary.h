// `exp`, `tanh` and `erf` of f32 as straight code, alike for scalars and vectors. Each is within
// the ULPs that the language states, whether or not the CPU fuses multiplies with adds.
#pragma once

#include "codegen/operations.h"

namespace tilesmith {

/// Null for any other operator or type, which is left to the C library.
llvm::Value* emit_elementary(Builder& builder, Op op, llvm::Value* x);

/// The same values, for a CPU that scales by a power of two in one instruction.
llvm::Value* emit_exp_by_scaling(Builder& builder, llvm::Value* x);

}  // namespace tilesmith
