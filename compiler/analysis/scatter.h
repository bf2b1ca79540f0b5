// Scatters: reductions in which each term goes to one element, which data picks.
//
//   output H[i<256]: i32 = sum(r<9000; select(i == index(X[r]), 1, 0))
//
// That is all that a scatter means. With `r` outside `i`, it costs one step for each term and not
// 256, since the code for the loop `i` goes straight to the one iteration that changes anything.

#pragma once

#include <vector>

#include "ir/kernel.h"
#include "ir/workload.h"

namespace tilesmith {

/// For each axis, what a term's condition needs it to equal, if that depends on data. Null for the
/// others. Empty unless the definition is a scatter.
std::vector<Expr> scattered_to(const Definition& definition);

/// An index, if every iteration of the loop but that one stores only what is there already.
/// Otherwise null. It can be evaluated wherever the loop has any iteration.
Expr only_iteration(const For& loop);

}  // namespace tilesmith
