// From the i32 sums of a quantized product back to real or quantized numbers.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// `sums` times `scale`, which broadcasts to them, in f32.
Value rescaled(NodeContext& node, const Value& sums, const Value& scale);

/// The scale of a matrix product of this rank, from those of its rows and of its columns.
Value product_scale(NodeContext& node, const Value& rows, const Value& columns, size_t rank);

/// `sums`, which have `scale`, under the scale and the zero point at `place` and after it.
Value requantized(NodeContext& node, const Value& sums, const Value& scale, size_t place);

}  // namespace tilesmith
