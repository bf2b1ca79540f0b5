// Reductions whose terms are spread over threads. Each thread first gathers its own in a register.
#pragma once

#include <optional>

#include "ir/kernel.h"
#include "ir/site.h"
#include "lower/stores.h"

namespace tilesmith {

struct CrossThread {
  std::vector<LoopKind> axes;  ///< Those that the terms are spread along.
  /// The stage under the loops that tell its elements apart: where the totals are stored.
  Site totals;
  Expr guard;  ///< The part of the predicate that says whether there is such an element.
  /// Whether each total holds all the terms of its element, which then needs no start.
  bool is_complete = false;
};

std::optional<CrossThread> cross_thread_of(const Site& site);

/// Statements for all the threads of a block, after which each has in `own` the total along `axes`.
/// `own` are loads of `local` tensors.
Block all_reduce(const Target& target, const Grid& grid, std::span<const LoopKind> axes,
                 Reducer reducer, const Progress& own);

}  // namespace tilesmith
