// The search for true elements, whose number is a size that depends on data.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// In each row of `shape`, the places at which `flag` holds, in order. Rows are as long as the
/// longest needs, and negative numbers fill the others.
Value true_places(NodeContext& node, const Extents& shape,
                  const std::function<Expr(Indices)>& flag);

/// The offsets of the elements of `flags` that are not 0, in order, as a list of i64. Lists from
/// the same tensor have the same extent.
Value true_offsets(NodeContext& node, const Value& flags);

/// The indices into `shape` of an offset that is data.
std::vector<Expr> indices_at(Expr offset, const Extents& shape);

}  // namespace tilesmith
