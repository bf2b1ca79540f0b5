// The conditions under which a loop program computes its workload. A primitive makes its change
// and then asks here, so that two steps that meet cannot slip between two primitives' own checks.
//
//   order     A stage reads a tensor only after it is complete there.
//   coverage  What it reads was written in the same iteration of the loops that both are in, and
//             every element of an output is written.
//   race      Iterations of a concurrent loop write different elements of what they share.
//   repeat    Between its start and its end, a reduction takes in each term once.
//
// They held before the step, so only those whose accesses it changed are proved again.
#pragma once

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
bool has_independent_iterations(const Program& program, LoopId id, const ArithOptions& options);

/// `C[i, j]`
std::string element_text(const Stage& stage);

}  // namespace tilesmith
