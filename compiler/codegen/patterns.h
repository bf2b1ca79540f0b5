// Lanes whose elements lie at fixed distances from one another, as `x * 2`, `x // 2` and
// `x % 2 * 58 + x // 2` do. A few whole vectors and some shuffles then take the place of a gather.
#pragma once

#include <optional>
#include <vector>

#include "codegen/lanes.h"

namespace tilesmith {

struct Pattern {
  /// Consecutive elements, and for each lane the place of its own among them, or -1.
  struct Window {
    int64_t first = 0;
    int64_t size = 0;        ///< A power of two.
    bool is_within = false;  ///< Whether it lies between elements that are certainly accessed.
    std::vector<int> picks;
  };

  llvm::Value* base = nullptr;
  std::vector<Window> windows;
  bool repeats = false;  ///< Whether two lanes have the same element.
};

/// Nothing unless the distances are known, and the windows few.
std::optional<Pattern> pattern_of(Builder& builder, const Lanes& offset, const ActiveLanes& active);

/// A vector of indices, as the sum of a scalar that all lanes share and a vector.
struct Parts {
  llvm::Value* shared;
  llvm::Value* own;
};

Parts shared_and_own(Builder& builder, llvm::Value* indices);

}  // namespace tilesmith
