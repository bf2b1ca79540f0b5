// Giving a stage new loops somewhere: what compute_at, the caches and their kin have in common.
#pragma once

#include "analysis/footprint.h"
#include "schedule/legality/dataflow.h"

namespace tilesmith {

/// A stage under one new loop for each of its axes and reduction axes.
struct Nest {
  /// The loops run over `box`. The predicate is true: nothing yet keeps them inside the tensor.
  Nest(Program& program, Stage placed, std::span<const Span> box);

  /// Adds the parts of `condition` that are needed, after those that keep the stage inside its
  /// tensor. `outer` knows the loops around the nest.
  void guard(const Analyzer& outer, Expr condition);
  Node node() && { return nested(std::move(loops), std::move(stage)); }

  std::vector<Loop> loops;
  Stage stage;
};

std::vector<Span> whole_box(Arena& arena, std::span<const int64_t> shape);

/// Inserts a stage at `depth`, just before the first of its readers, to compute what they need in
/// each iteration there. They share those loops.
void place_before_readers(Edit& edit, Stage stage, size_t depth);

/// Inserts a stage inside `loop`, or `at_root`, just after the last of its producers there, to
/// compute what each iteration makes possible. Checks the flow of data. `if_complete` is what the
/// caller knows, provided that the stage leaves out nothing that an iteration makes possible.
Refusable<void> place_after_writers(Edit& edit, const Stage& stage, LoopId loop,
                                    const Established& if_complete);

/// Inserts, just before the loop at `depth` of the stage, one that starts each element that the
/// stage completes inside that loop. The stage, a reduction or a padding, is then an update.
StageId split_off_start(Edit& edit, StageId stage, size_t depth);

}  // namespace tilesmith
