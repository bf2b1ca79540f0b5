// The part of a tensor that accesses can touch while some loops run.
#pragma once

#include <span>
#include <vector>

#include "arith/analyzer.h"

namespace tilesmith {

/// Touches the element at `indices` for each value of `loops` where `condition` holds. Other
/// variables are fixed, and the analyzer knows their ranges.
struct Access {
  std::vector<Axis> loops;
  Expr condition;
  std::vector<Expr> indices;
};

/// `extent` elements from `first` on. `first` has only the fixed variables, reads no memory, and
/// can be evaluated for all their values, with no guard.
struct Span {
  Expr first;
  int64_t extent = 0;
};

/// A box that holds every element of a tensor of this shape that the accesses touch, for every
/// value of the fixed variables. It may overhang the tensor, but no extent exceeds the tensor's.
/// Where nothing better is known, a span is the whole dimension.
std::vector<Span> region(Arena& arena, const Analyzer& analyzer, std::span<const Access> accesses,
                         std::span<const int64_t> shape);

}  // namespace tilesmith
