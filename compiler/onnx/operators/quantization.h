// What the operators on quantized tensors share.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// A scale or a zero point, shaped to broadcast to a tensor of this rank. A list runs along `axis`.
Value along_axis(NodeContext& node, const Value& parameter, size_t rank, int64_t axis);

struct DynamicallyQuantized {
  Value values;
  Value scale;
  Value zero;
};

/// As u8, over the range of its own elements and 0.
DynamicallyQuantized quantized_dynamically(NodeContext& node, const Value& x);

/// The 8-bit input at `place` as i32, less its zero point, which is two inputs further on. A zero
/// point that is a list runs along the axis `axis`, which may count from the end.
Value centered(NodeContext& node, size_t place, int64_t axis);

}  // namespace tilesmith
