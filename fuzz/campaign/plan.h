// Which target each job works on, and for how long. A campaign is planned a round at a time.
#pragma once

#include <vector>

#include "fuzz/target.h"
#include "support/process/child.h"

namespace tilesmith::fuzz {

/// A stretch of one job's time.
struct Slice {
  size_t target;  ///< Among the campaign's.
  Clock::duration time;
  int64_t cases;
};

/// What a target's workers newly covered in a round, and the time that they had.
struct Gain {
  int64_t features = 0;
  double seconds = 0;
};

/// An eighth of the campaign, but from one minute to ten. The last takes all that is left.
Clock::duration length_of_round(Clock::duration whole, Clock::duration left);

/// Each target's usual share, times its rate of gain against that of all. That factor stays between
/// a quarter and four: old edges still take new values, so no target is ever done.
std::vector<int64_t> shares_for(std::span<const FuzzTarget* const> targets,
                                std::span<const Gain> gains);

/// Each job's slices, in order. Targets get their shares of the whole, in as few slices as can be:
/// a worker starts by replaying a corpus.
std::vector<std::vector<Slice>> plan_slices(std::span<const int64_t> shares, Clock::duration time,
                                            std::optional<int64_t> cases, int jobs);

}  // namespace tilesmith::fuzz
