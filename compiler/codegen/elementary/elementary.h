// The functions that C has in its library, as straight code, alike for scalars and vectors. Each is
// within the ULPs that the language states, whether or not the CPU fuses multiplies with adds, and
// no lane's result depends on another lane.
//
// Each polynomial is a minimax fit for the error of the final result, lowest power first. `fit.py`
// makes such fits, and `bench-elementary` measures the errors of the generated code.
#pragma once

#include "codegen/operations.h"

namespace tilesmith {

/// Of floats or doubles. `y` is the second operand of `pow` and `fmod`.
llvm::Value* emit_elementary(Builder& builder, Op op, llvm::Value* x, llvm::Value* y);

/// The same values for floats, in fewer instructions. Null if AVX-512 has no shorter form of `op`.
llvm::Value* emit_with_avx512(Builder& builder, Op op, llvm::Value* x, llvm::Value* y);

}  // namespace tilesmith
