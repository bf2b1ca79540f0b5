// The passes, each in the file of its name. lower.cpp gives their order.
#pragma once

#include "arith/analyzer.h"
#include "ir/kernel.h"

namespace tilesmith::passes {

// Each takes an analyzer that knows nothing yet.
void lower_instructions(Kernel& kernel, const Analyzer& analyzer);
void compact(Kernel& kernel, const Analyzer& analyzer);
void simplify(Kernel& kernel, const Analyzer& analyzer);
void hoist_guards(Kernel& kernel, const Analyzer& analyzer);
void peel(Kernel& kernel, const Analyzer& analyzer);
void trim(Kernel& kernel, const Analyzer& analyzer);  ///< In peel.cpp.
void assign_lanes(Kernel& kernel, const Analyzer& analyzer);
void flatten(Kernel& kernel, const Analyzer& analyzer);
void unroll(Kernel& kernel, const Analyzer& analyzer);
void fit_loops(Kernel& kernel, const Analyzer& analyzer);
void fit_launches(Kernel& kernel, const Analyzer& analyzer);  ///< In fit_loops.cpp.
void unswitch(Kernel& kernel, const Analyzer& analyzer);
void hoist_indices(Kernel& kernel, const Analyzer& analyzer);
void lower_divisions(Kernel& kernel, const Analyzer& analyzer);
void narrow(Kernel& kernel, const Analyzer& analyzer);
void plan_storage(Kernel& kernel, const Analyzer& analyzer);

// For GPUs, in gpu/.
void interleave_virtual_threads(Kernel& kernel, const Analyzer& analyzer);
void spill(Kernel& kernel, const Analyzer& analyzer);
void place_barriers(Kernel& kernel, const Analyzer& analyzer);
void copy_vectors(Kernel& kernel, const Analyzer& analyzer);

/// The bytes that a buffer takes once it is flat.
int64_t flat_bytes(const Buffer& buffer);
/// Likewise as a length, for one with an open shape.
Expr open_bytes(const Buffer& buffer);
/// What `simplify` does, for a pass that has learnt something about a part of the kernel.
Block simplified(Block block, const Analyzer& analyzer);

}  // namespace tilesmith::passes
