// The bindings that a schedule leaves to lowering.
#pragma once

#include "arith/options.h"
#include "ir/program.h"

namespace tilesmith {

/// Binds the outer loops of each nest that has no loop on blocks or threads. Then spreads each
/// stage of a `cooperative_fetch` over the threads that its nest has.
void spread_over_threads(Program& program, const ArithOptions& options);

}  // namespace tilesmith
