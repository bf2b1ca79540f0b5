// Tuples: scans that read one another, and folds. Each is one plain scan, in which the members take
// turns, so the rest of the compiler sees nothing new.
//
//   (A, B)[t<9] = scan(t; a(t), b(t))   =>   Steps[t<18] = scan(t; select(t % 2 < 1, a(t // 2),
//                                                                                    b(t // 2)))
//                                            A[t<9] = Steps[t * 2]
//                                            B[t<9] = Steps[t * 2 + 1]
//
// Members of different types are kept in one that holds each exactly. Beside a float that is at
// most f64, so a 64-bit integer then takes two turns, one for each half.

#pragma once

#include <span>
#include <vector>

#include "ir/workload.h"

namespace tilesmith {

/// `members` are scans with the same axes and the same step. Each may read all of them at earlier
/// steps, and those before it at its own. If any is a reduction, they have one type, and one
/// reducer that finds no index. Returns the scan `steps`, and then the members as reads of it.
std::vector<Tensor> coupled_scans(TensorName steps, const std::vector<Tensor>& members);

struct Accumulator {
  Expr var;  ///< Of its member's type.
  Expr start;
};

/// `members` have the same axes and reduction axes, and no reducer. The value of each is what its
/// accumulator becomes at a term, given all of them before that term. Terms come in row-major
/// order. Returns the scan `steps`, and then the members as reads of its last step.
std::vector<Tensor> folded(TensorName steps, std::vector<Tensor> members,
                           std::span<const Accumulator> accumulators);

}  // namespace tilesmith
