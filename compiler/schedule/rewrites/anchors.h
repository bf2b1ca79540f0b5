// Which of a consumer's elements belong to an iteration of its producer's loop.
#pragma once

#include "analysis/footprint.h"

namespace tilesmith {

/// A read of a tensor that is completed inside the loop. An element of the consumer belongs to the
/// iterations that write what its anchor reads.
struct Anchor {
  std::vector<Expr> indices;  ///< Over the consumer's axes.
  Access written;
  Shape shape;
  /// Whether each element is known to make this very read, and so belongs to some iteration.
  /// Otherwise the anchor is a guess.
  bool is_sure = true;
};

/// One for each tensor that the consumer reads and that is written under the loops `path`.
std::vector<Anchor> anchors_of(const Program& program, const Definition& consumer,
                               const LoopPath& path, const Analyzer& outer);

/// A box around the elements whose anchors are written in one iteration.
std::vector<Span> box_of(const Anchor& anchor, std::span<const Axis> axes, const Analyzer& outer);

}  // namespace tilesmith
