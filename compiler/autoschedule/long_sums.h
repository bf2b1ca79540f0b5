// How long sums stay accurate under the schedules that Tilesmith picks.
//
// An f32 accumulator that has taken 2^24 ones takes no more. A sum's *depth* is the most additions
// that any one term passes through. Terms of one sign then come within depth * 2^-24 of their true
// sum, so a long sum is added in blocks, and the blocks in blocks, to a depth of 160: under 1e-5.
#pragma once

#include <map>

#include "schedule/indexed_program.h"
#include "schedule/schema.h"
#include "support/error.h"

namespace tilesmith {

namespace checks {
inline constexpr Check sum_depth{"sum.depth", true};
}

/// The long sums of a workload: those kept in f32 that have more than 256 terms, or more than
/// 8,192 products. A matrix product would pay for its blocks, where other sums wait for memory.
class LongSums {
 public:
  explicit LongSums(const Workload& workload);

  /// The depth that is left for the stage, beside the other stages that `rfactor` has made of the
  /// same sum. INT64_MAX unless it is part of a long sum.
  int64_t room_for(const IndexedProgram& program, const Stage& stage) const;

  Refusable<void> check(const IndexedProgram& program) const;

 private:
  std::map<std::string, int64_t, std::less<>> depths_;  ///< The most, by the name of the tensor.
};

/// How often `count` terms are halved until one is left: the depth of a tree that adds them.
int halvings_of(int64_t count);

/// The most additions that a term passes through in this one stage.
int64_t depth_of_sum(const Site& site);

/// Into how many blocks to cut an axis of `extent`, the outermost of a chain of `terms` additions
/// that has to fit `room`. The last blocks stay as long as they can, since they do most of the
/// work.
int64_t block_count(int64_t terms, int64_t room, int64_t extent);

}  // namespace tilesmith
