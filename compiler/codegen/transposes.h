// A loop around a vector loop, whose lanes load a column in each iteration:
//
//   for i<16
//     vector j<16
//       Y[i * 64 + j] = X[j * 64 + i]
//
// Loading the rows of that square and turning it in registers takes a quarter of the instructions.
#pragma once

#include "codegen/emit_expr.h"
#include "ir/kernel.h"

namespace tilesmith {

/// For each of the loop's iterations, the values of those loads. Empty if it has none.
std::vector<std::unordered_map<Expr, llvm::Value*>> turned_loads(const For& loop, Builder& builder,
                                                                 Frame frame, const Cpu& cpu);

}  // namespace tilesmith
