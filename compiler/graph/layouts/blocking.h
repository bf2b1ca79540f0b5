// Blocked layouts. `NCHW16c` keeps [n, c // 16, y, x, c % 16], wherever the channels were before.
#pragma once

#include <map>

#include "ir/workload.h"

namespace tilesmith {

/// The dimension that holds each tensor's channels.
using Channels = std::map<TensorName, size_t>;

/// Adds to `known` the filters of each convolution, the columns of each matrix product, and what
/// other tensors inherit from those. A workload with open sizes has none.
Channels channels_in(const Workload& workload, Channels known = {});

/// Whether `block` divides the channels, and that would change anything.
bool can_block(const Shape& shape, size_t channels, int64_t block);

/// `task`, with `arguments` and its own lets in blocks. Loops over their channels are split to
/// match, and weights are packed in the same blocks when compiling.
Workload blocked(const Workload& task, const Channels& arguments, int64_t block);

/// Copies `In0` to `Out0`, from one size of blocks to another. Size 0 is the plain layout.
Workload layout_conversion(Type type, const Shape& shape, size_t channels, int64_t from,
                           int64_t to);

}  // namespace tilesmith
