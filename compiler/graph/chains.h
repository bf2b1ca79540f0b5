// Joins fused groups into chains, which a CPU computes band by band in its cache:
//
//   product, softmax, product               attention, whose scores are never stored whole
//   convolution, window, 1x1 convolution    where a window is a pool or a depthwise convolution
//   product, movement                       such as a concatenation and a shuffle of channels
//
// Each link has a light side, which would otherwise spend its time waiting for memory. Two products
// gain nothing by meeting, and would have to keep both their weights at hand.
#pragma once

#include <map>
#include <set>

#include "ir/workload.h"

namespace tilesmith {

/// Each group's members, by its tail: the last, and the only one that is read from outside. All are
/// places in the model.
using FusedGroups = std::map<size_t, std::set<size_t>>;

/// `readers` has the places that read each tensor.
FusedGroups chained(const Workload& model, const std::vector<std::set<size_t>>& readers,
                    FusedGroups groups, int64_t cache_bytes);

}  // namespace tilesmith
