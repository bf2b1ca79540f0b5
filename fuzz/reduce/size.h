// The order in which cases count as simpler. A reduction only descends it, and so it ends.
#pragma once

#include <compare>

#include "ir/case.h"

namespace tilesmith::fuzz {

/// Earlier members matter more.
struct CaseSize {
  size_t statements = 0;  ///< Declarations and steps.
  size_t stages = 0;
  size_t axes = 0;
  size_t nodes = 0;      ///< Of expressions and arguments. A constant counts for less.
  size_t oddities = 0;   ///< Consts, outputs, reducers but `sum`, and types but f32 and i32.
  double magnitude = 0;  ///< Of extents, constants and pinned values.

  auto operator<=>(const CaseSize&) const = default;
};

CaseSize measure(const Case& tile);

}  // namespace tilesmith::fuzz
