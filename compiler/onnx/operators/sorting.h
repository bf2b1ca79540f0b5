// Ranking the elements of rows.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// For each row along the last axis, the positions of its `count` largest or smallest elements, in
/// that order, as i64. The earlier one wins a tie, and NaN is larger than every number.
Value ranked(NodeContext& node, const Value& keys, const Extent& count, bool largest);

}  // namespace tilesmith
