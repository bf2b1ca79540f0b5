// The check of indices that are data, which other families use too.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// Has a run end with an error unless `pick`, over `shape`, stays within an axis of `extent`.
void check_picks(NodeContext& node, const Extents& shape, const Extent& extent,
                 const std::function<Expr(Indices)>& pick);
/// Checks every element of `picks`. Its last axis runs along `extents` if there are several.
void check_picks(NodeContext& node, const Value& picks, const Extents& extents);

}  // namespace tilesmith
