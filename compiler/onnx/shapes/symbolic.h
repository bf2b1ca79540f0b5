// Works out a number that a graph computes from open extents, as an extent.
//
//   let Shape[i<2]: i64 = select(i == 0, i64(batch), i64(tokens))
//   let Half[]: f32 = ceil(f32(Shape[1]) / 2.0)                    Half[] is (tokens + 1) // 2
//
// Definitions are inlined at constant indices. An operation is followed only if it is exact at
// every size: an integer cannot wrap, a float needs no rounding, and a condition has one outcome.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>

#include "ir/workload.h"
#include "onnx/shapes/extent.h"

namespace tilesmith {

/// `whole * 2^shift`. Only a float has a shift.
struct Dyadic {
  Extent whole;
  int shift = 0;
};

class SymbolicValues {
 public:
  /// `tensor_named` gives a tensor its values, if it can.
  SymbolicValues(OpenSizes& sizes, std::function<const Tensor&(TensorName)> tensor_named)
      : sizes_(sizes), tensor_named_(std::move(tensor_named)) {}

  /// `e` has no variables.
  std::optional<Dyadic> of(Expr e);
  /// Likewise, if that is a whole number.
  std::optional<Extent> extent_of(Expr e);
  /// `e` with each element that is only a copy of another replaced by the original.
  Expr with_originals(Expr e);
  /// The two sides of a condition that tests extents for equality.
  std::optional<std::pair<Extent, Extent>> equality_in(Expr condition);

 private:
  std::optional<Dyadic> follow(Expr e);
  /// A constant, or the definition at the load's indices. Null if neither is known.
  Expr element(Expr load);

  OpenSizes& sizes_;
  std::function<const Tensor&(TensorName)> tensor_named_;
  std::unordered_map<Expr, std::optional<Dyadic>> known_;
  int depth_ = 0;
};

}  // namespace tilesmith
