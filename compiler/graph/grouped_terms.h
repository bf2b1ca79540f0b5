// Lays a product's operands out for dot-product instructions, in which a lane takes a group of
// neighbouring terms at once. One reduction axis is lengthened to whole groups, and the data gets
// that dimension last. In groups of 4:
//
// let Sum[f<8, x<6]: i32 = sum(c<3, r<2; X[c, x + r] * W[f, c, r])
//   ->
// let A[x<7, c<4]: i32 = select(c < 3, X[c, x], 0)
// let B[f<8, c<4, r<2]: i32 = select(c < 3, W[f, c, r], 0)
// let Sum[f<8, x<6]: i32 = sum(c<4, r<2; A[x + r, c] * B[f, c, r])
#pragma once

#include <optional>

#include "graph/product.h"

namespace tilesmith {

/// A factor of a sum: a load, and a formula for the elements of the tensor that it reads.
struct FactorCopy {
  Definition elements;
  Expr load;
};

class GroupedTerms {
 public:
  /// Along the axis that gains the fewest terms. Nothing if that doubles them, or if no two results
  /// share their data, as in a depthwise convolution.
  static std::optional<GroupedTerms> of(const Workload& model, const Definition& sum,
                                        int64_t group);

  const std::vector<Axis>& reduction_axes() const { return terms_; }
  /// Each takes a formula over the axes of the tensor that the factor reads.
  FactorCopy data(Definition elements) const;
  FactorCopy weights(Definition elements) const;

 private:
  FactorCopy lengthened(Definition elements, Expr load) const;

  Product product_;
  std::vector<Axis> sum_axes_;  ///< Of both kinds, as they were.
  std::vector<Axis> terms_;
  Expr var_;
  int64_t added_ = 0;
};

/// What a sum loads in the place of the factor. Unless `copy` only renames a tensor, that is a let
/// which is appended to `model`.
Expr add_copy(Workload& model, const std::string& name, const FactorCopy& copy);

}  // namespace tilesmith
