// A CPU's rule for sums of narrow products: each lane of a register tile takes several neighbouring
// terms at once, by an intrinsic.
//
//   for k<64                       for ko<16
//     unrolled rows         =>       unrolled rows
//       vector j<16                    dot_u8_i8_16x4 j<16 ki<4
//
// The broadcast operand has those terms side by side already. The other is packed so that it has.
#pragma once

#include <optional>

#include "autoschedule/steps.h"
#include "ir/intrinsics.h"

namespace tilesmith {

struct DotProduct {
  const Intrinsic* intrinsic;
  size_t term_axis;  ///< Among the reduction axes.

  int64_t lanes() const { return intrinsic->loops.front().extent; }
  int64_t terms() const { return intrinsic->loops.back().extent; }
};

/// The narrowest that has at least `lanes` along this axis of a reduction.
std::optional<DotProduct> dot_product_for(const Definition& definition, size_t lane_axis,
                                          int64_t lanes);

/// Cuts the terms of one instruction off their loop among `terms`, and returns them. That loop and
/// its extent then count instructions.
LoopNames split_terms(Steps& steps, const DotProduct& dot, std::span<std::string> terms,
                      Shape& extents);

/// `panels` is a layout for the tensor of `load` that ends in the lanes. Gives each lane its terms:
/// `[j // 16, k, j % 16]` becomes `[j // 16, k // 4, j % 16, k % 4]`.
IndexMap with_terms_in_lanes(IndexMap panels, Expr load, const Definition& definition,
                             const DotProduct& dot);

}  // namespace tilesmith
