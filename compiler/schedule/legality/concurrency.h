// What `parallel`, `vectorize` and `bind` have in common.
#pragma once

#include "schedule/primitive.h"

namespace tilesmith {

/// Gives a loop the kind, unless two of its iterations may write one element: that fails the check
/// `reduction` if they add to it, and `overlap` if they compute it again.
Outcome make_concurrent(Edit& edit, LoopId id, LoopKind kind, const Check& reduction,
                        const Check& overlap);

}  // namespace tilesmith
