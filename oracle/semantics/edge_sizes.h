// The values of open sizes at which a schedule is most likely to be wrong.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/sizes.h"

namespace tilesmith::oracle {

struct EdgeSizeOptions {
  SizeValues first = {};  ///< Values that the first choice has, whatever they cost.
  size_t most_choices = 24;
  /// Of the workload, at one choice. The top of a range may take 16 times as many.
  double most_iterations = 0x1p22;
  double element_cost = 1;  ///< What an element of an open tensor counts for, in iterations.
  /// They make a gather pay for each element that it could pick, and follow a scatter lane by lane.
  bool uses_fingerprints = false;
  uint64_t seed = 0;
};

/// For a scan that reads itself where data says: the earlier steps that all its elements could
/// pick, each of which a fingerprint has to hash. 0 for any other tensor.
double steps_to_pick_from(const Tensor& tensor, const SizeValues& values = {});

/// Choices of a value for every size, no two alike. Each size gets both ends of its range and 1,
/// then each of `tiles` and both its neighbours. Where that costs too much the other sizes are
/// halved, and then the edge is left out, or the top of the range halved too. A workload with no
/// sizes has one choice, which is empty.
std::vector<SizeValues> edge_sizes(const Workload& workload, const Sizes& sizes,
                                   std::span<const int64_t> tiles, const EdgeSizeOptions& options);

}  // namespace tilesmith::oracle
