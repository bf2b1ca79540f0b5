// Whether a loop program still computes its workload.
//
// The problem. Each step can be harmless alone, and wrong after another. So no primitive judges its
// own work: it makes its change, and then asks here for the same four conditions.
//
//   order     A stage reads a tensor only after it is complete there.
//   coverage  What it reads was written in the same iteration of the loops that both are in, and
//             every element of an output is written.
//   race      Iterations of a concurrent loop write different elements of what they share.
//   repeat    Between its start and its end, a reduction takes in each term once.
//
// An example. After `compute_at(B, io)`, for C[i] = B[i] + B[i + 1]:
//
//   for io<4                        Order holds, since B comes first in the loop that both are in.
//     for v<5                       Coverage is the claim that, with `io` fixed, the writes
//       B[io * 4 + v] = ...         {io * 4 + v} hold both {io * 4 + ii} and {io * 4 + ii + 1}.
//     for ii<4                      `parallel(io)` adds the claim that C's index determines `io`.
//       C[io * 4 + ii] = ...        It adds none for B: that lives inside the loop.
//
// Why it is sound. A stage's value depends only on the element that it writes, and on what it
// reads. Take the stages in the workload's order: by order and coverage each read finds a finished
// element, by repeat a reduction has each term once, and by race no thread disturbs another. So
// each element gets the value that its definition gives it. The conditions held before the step, so
// a claim that the old program made too is not proved again. One that cannot be proved is refused.
#pragma once

#include <set>

#include "schedule/primitive.h"

namespace tilesmith {

/// What a primitive knows by construction, and analysis might not find again.
struct Established {
  /// Its stage was given the very region that its readers need.
  std::optional<TensorName> serves_readers;
  /// Over the whole run, no element of it that was written before the step is left out.
  std::optional<TensorName> lost_nothing;
};

Refusable<void> check_dataflow(const Edit& edit, const Established& established = {});

/// `results`, if the flow of data is sound.
Outcome checked(const Edit& edit, Results results = {}, const Established& established = {});

/// Refuses unless the loops of a reduction from `depth` inwards take in each term once.
Refusable<void> check_no_repeat(const Edit& edit, const Site& site, size_t depth);
/// That check, for each reduction that has other loops inside its reduction loops than before.
Refusable<void> check_repeats(const Edit& edit);

bool is_written_whole(const Edit& edit, TensorName tensor);

/// A stage whose writes may collide between the iterations of a concurrent loop.
std::optional<Site> racing_stage(const Edit& edit);
/// Whether the loop could be made concurrent, and no reduction runs over it.
/// The loop is in the outermost `nest`, and the tensors `outside` live in no loop.
bool has_independent_iterations(const Program& program, const Node& nest,
                                const std::set<TensorName>& outside, LoopId id,
                                const ArithOptions& options);

/// `C[i, j]`
std::string element_text(const Stage& stage);

}  // namespace tilesmith
