// Squares leave the range of a type long before a norm does: four values of 1e20 have the norm
// 2e20. So values are first multiplied by a power of two, which is exact, and is 1 for ordinary
// ones.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// Where an epsilon is added to the squares, small ones may vanish.
enum class Scaling : uint8_t { Down, BothWays };

/// The factor by which large values of the type are scaled.
double shrinking_factor(Type type);

/// The factor for values of which `peak` is the largest in size.
Expr scale_for_squares(Expr peak, Scaling scaling);
/// One for each row of `x`. The `reduced` axes stay, with the extent 1.
Value scale_for_squares(NodeContext& node, const Value& x, const std::vector<bool>& reduced,
                        Scaling scaling);

}  // namespace tilesmith
