// The same elements under another shape, which other families use too.
#pragma once

#include "graph/node_context.h"

namespace tilesmith {

/// `shape` holds as many elements as `x`.
Value reshaped(NodeContext& node, const Value& x, const Shape& shape);
/// The axes before `axis` as rows, and the others as columns.
Value as_matrix(NodeContext& node, const Value& x, size_t axis);

}  // namespace tilesmith
