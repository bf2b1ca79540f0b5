// Putting a stage's value where it is read.
#pragma once

#include "schedule/primitive.h"

namespace tilesmith {

namespace checks {
inline constexpr Check inlines_output{"compute_inline.output", true};
inline constexpr Check inlines_reduction{"compute_inline.reduction"};
}  // namespace checks

/// `value` with each load of the producer's tensor replaced by what it would read.
Refusable<Expr> with_inlined(Expr value, const Stage& producer);

/// Does that in every reader, and removes the stage and its tensor.
Outcome inline_into_readers(Edit& edit, StageId id);

}  // namespace tilesmith
