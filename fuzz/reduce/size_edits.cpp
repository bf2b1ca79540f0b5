#include <algorithm>
#include <set>

#include "fuzz/reduce/edits.h"
#include "ir/sizes.h"

namespace tilesmith::fuzz {

std::vector<Case> shrink_sizes(const Case& tile) {
  std::vector<Case> edits;
  for (const auto& [name, size] : sizes_of(tile.workload)) {
    const int64_t least = size.least();
    const int64_t most = size.most();
    for (const int64_t value : std::set{least, std::min(least + 1, most), most})
      edits.push_back(at_sizes(tile, {{name, value}}));
    for (const int64_t end : std::set{least + 1, least + 2, (least + most) / 2, most - 1}) {
      if (end <= least || end >= most || !tile.sizes.empty()) continue;
      edits.emplace_back(tile).workload =
          with_size(tile.workload, tile.workload.arena->open_size(name, least, end));
    }
  }
  return edits;
}

}  // namespace tilesmith::fuzz
