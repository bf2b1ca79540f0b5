// Reduction over some of a tensor's axes, which normalizations use too.
#pragma once

#include <vector>

#include "graph/node_context.h"

namespace tilesmith {

/// With `keep`, each axis that is `reduced` stays, with the extent 1.
Value reduce_axes(NodeContext& node, const Value& x, Reducer reducer,
                  const std::vector<bool>& reduced, bool keep);
Value mean_of(NodeContext& node, const Value& x, const std::vector<bool>& reduced, bool keep);

/// Whether each of `rank` axes is in [begin, end).
std::vector<bool> axes_between(size_t begin, size_t end, size_t rank);

}  // namespace tilesmith
