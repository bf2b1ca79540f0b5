// Leaves only the divisions that machines have, by the proved rules of arith/rules/machine.rules.
//
//   (i - 2) // 5    =>    truncdiv(i - 2, 5), less 1 where the remainder is negative

#include "arith/machine_arithmetic.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {

void lower_divisions(Kernel& kernel, const Analyzer& analyzer) {
  for (Block* block : blocks_of(kernel))
    rewrite_expressions(*block, analyzer, tilesmith::lower_divisions);
}

}  // namespace tilesmith::passes
