// Computes indices in 32 bits where they are proved to fit, which doubles the lanes of a vector.
//
//   i < 10    =>    i32(i) < 10

#include "arith/machine_arithmetic.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {

void narrow(Kernel& kernel, const Analyzer& analyzer) {
  for (Block* block : blocks_of(kernel)) rewrite_expressions(*block, analyzer, tilesmith::narrow);
}

}  // namespace tilesmith::passes
