// `exp`, `tanh` and `erf` of f32 as straight code, alike for scalars and vectors. Each is within
// the ULPs that the language states, whether or not the CPU fuses multiplies with adds.
#pragma once

#include "codegen/operations.h"

namespace tilesmith {

/// Null for any other operator or type, which is left to the C library.
llvm::Value* emit_elementary(Builder& builder, Op op, llvm::Value* x);

}  // namespace tilesmith
