#include "schedule/primitive.h"

#include <algorithm>

namespace tilesmith {

Refusable<void> check_sole_writer(const Edit& edit, StageId stage) {
  return check_sole_writer_under(edit, stage, at_root);
}

Refusable<void> check_sole_writer_under(const Edit& edit, StageId stage, LoopId loop) {
  const TensorName tensor = edit.site(stage).stage->tensor;
  const auto is_under = [&](const Site& site) { return loop == at_root || site.is_under(loop); };
  if (std::ranges::count_if(writers_of(edit.program, tensor), is_under) == 1) return {};
  return refuse(checks::decomposed, fmt::format("several stages write {}", tensor.str()),
                "take this step before the one that decomposed or partitioned it");
}

Refusable<int64_t> checked_product(std::span<const int64_t> extents) {
  int64_t product = 1;
  for (const int64_t extent : extents) {
    if (extent > max_elements / std::max<int64_t>(product, 1)) {
      return refuse(checks::too_large, "it would make more than 2^48 iterations or elements");
    }
    product *= extent;
  }
  return product;
}

}  // namespace tilesmith
