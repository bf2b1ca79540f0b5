// Reduction over some of a tensor's axes, which normalizations use too.
#pragma once

#include <vector>

#include "onnx/node_context.h"

namespace tilesmith {

using Term = std::function<Expr(Indices)>;

/// With `keep`, each axis that is `reduced` stays, with the extent 1.
Value reduce_axes(NodeContext& node, const Value& x, Reducer reducer,
                  const std::vector<bool>& reduced, bool keep);
/// Likewise, of a `term` for each element of a tensor of this shape.
Value reduce_axes(NodeContext& node, const Extents& shape, Reducer reducer,
                  const std::vector<bool>& reduced, bool keep, const Term& term);
Value mean_of(NodeContext& node, const Extents& shape, const std::vector<bool>& reduced, bool keep,
              const Term& term);

/// Which of several equal elements is found.
enum class Tie : uint8_t { First, Last };

/// What the reducer `argmax` or `argmin` finds along one axis.
Value place_of_extreme(NodeContext& node, const Value& x, Reducer search, size_t axis, bool keep,
                       Tie tie);

/// A rounded mean is off by a share of the values' size, which may dwarf their spread. But the
/// differences from it are exact, and their own mean corrects it. So a constant row centers to 0.
struct CorrectedMean {
  /// Each axis that is `reduced` stays, with the extent 1.
  CorrectedMean(NodeContext& node, const Extents& shape, const std::vector<bool>& reduced,
                const Term& term);

  Expr operator()(Indices i) const;
  /// `element` less its mean, where it lies at `i` in a tensor of this shape.
  Expr centered(Expr element, const Extents& shape, Indices i) const;

  Value rough;
  Value correction;
};

/// Whether each of `rank` axes is in [begin, end).
std::vector<bool> axes_between(size_t begin, size_t end, size_t rank);

}  // namespace tilesmith
