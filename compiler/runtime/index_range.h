// The check of a gather's indices. Kernels clamp them, so data never causes a stray read. Another
// kernel finds the one that lies farthest from 0, and the run ends if that is out of range.
#pragma once

#include <cstdint>
#include <string>

namespace tilesmith {

/// The indices 0, -1, 1, -2, 2 and so on lie at the distances 0, 1, 2, 3, 4.
constexpr uint64_t distance_of(int64_t index) {
  return (static_cast<uint64_t>(index) << 1U) ^ (index < 0 ? UINT64_MAX : 0);
}

/// From `-extent` to `extent - 1`.
struct IndexRange {
  int64_t extent = 0;
  std::string node;  ///< As messages name it.
  /// The true extent as text, if it is open. The kernel then gives 0 for an index within it.
  std::string open_extent = {};

  bool holds(uint64_t distance) const { return distance / 2 < static_cast<uint64_t>(extent); }
  /// What is wrong with the index at a distance that it does not hold.
  std::string complaint(uint64_t distance) const;
  /// Throws InputError, which names the node and the index.
  void require(uint64_t distance) const;
};

}  // namespace tilesmith
