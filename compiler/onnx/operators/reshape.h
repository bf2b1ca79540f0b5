// The same elements under another shape, which other families use too.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// `shape` holds as many elements as `x`.
Value reshaped(NodeContext& node, const Value& x, const Extents& shape);

}  // namespace tilesmith
