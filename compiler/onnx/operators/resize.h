// The filters that interpolate, which other families use too.
#pragma once

#include "onnx/node_context.h"

namespace tilesmith {

/// The weight of a cell that lies `distance` away: a triangle, or Keys's cubic with the slope `a`.
Expr interpolation_weight(Expr distance, bool is_cubic, double a);

}  // namespace tilesmith
