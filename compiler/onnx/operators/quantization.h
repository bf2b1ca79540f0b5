// What the integer forms of convolution and of the matrix product share.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// The 8-bit input at `place` as i32, less its zero point, which is two inputs further on. A zero
/// point that is a list runs along the axis `axis`, which may count from the end.
Value centered(NodeContext& node, size_t place, int64_t axis);

}  // namespace tilesmith
