// Tensor intrinsics: small reductions that run as straight-line vector code, with each result read
// and written once.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "arith/options.h"
#include "ir/site.h"

namespace tilesmith {

struct Intrinsic {
  std::string_view name;
  /// A `.tile` workload with one output: what the intrinsic adds to its results. Its last axis
  /// fills the lanes.
  std::string_view definition;
};

std::span<const Intrinsic> intrinsics();

/// Why the loops of the site from `depth` inwards are not an instance of the intrinsic, if so.
std::optional<std::string> mismatch(const Site& site, size_t depth, std::string_view intrinsic,
                                    const ArithOptions& options);

}  // namespace tilesmith
