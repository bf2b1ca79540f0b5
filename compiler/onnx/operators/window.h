// The sliding window that convolution and pooling share, in any number of dimensions.
#pragma once

#include <vector>

#include "onnx/node_context.h"

namespace tilesmith {

/// One spatial axis. Positions are counted from the start of the padding.
struct WindowAxis {
  Extent input;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  Extent before;  ///< Padding.
  Extent after;
  Extent output;

  int64_t span() const { return ((kernel - 1) * dilation) + 1; }
  /// How many positions the windows reach. Under `ceil_mode` that may pass the padding's end.
  Extent reach() const { return output == 0 ? 0 : ((output - 1) * stride) + span(); }
};

using Window = std::vector<WindowAxis>;

/// From `strides`, `dilations`, `pads` and `auto_pad`. `x` is [batch, channels, spatial axes...].
Window read_window(NodeContext& node, const Value& x, const Shape& kernel, bool ceil_mode);
/// That of the convolution whose transpose takes `x`: its `output` is the extent of `x`, and its
/// `input` that of the result.
Window read_transposed_window(NodeContext& node, const Value& x, const Shape& kernel);

Extents output_extents(const Window& window);

/// The position that each `tap` of the kernel reads for `output`. Both are spatial indices.
std::vector<Expr> window_positions(const Window& window, Indices output, Indices tap);

/// Whether `positions` are in the input or, `with_padding`, in the input or its padding. It is the
/// constant `true` if no window reaches further.
Expr is_within(const Window& window, Indices positions, bool with_padding);

/// `x` with `fill` wherever a window reaches outside it.
Value padded(NodeContext& node, const Value& x, const Window& window, Expr fill);

}  // namespace tilesmith
