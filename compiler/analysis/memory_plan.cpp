#include "analysis/memory_plan.h"

#include <algorithm>
#include <map>

#include "support/rounding.h"

namespace tilesmith {

MemoryPlan plan_memory(std::span<const Lifetime> lifetimes, int64_t unit) {
  std::multimap<int64_t, size_t, std::greater<>> by_size;
  for (size_t tensor = 0; tensor < lifetimes.size(); ++tensor) {
    by_size.emplace(round_up(lifetimes[tensor].bytes, unit), tensor);
  }

  MemoryPlan plan = {.offsets = std::vector<int64_t>(lifetimes.size())};
  std::multimap<int64_t, Lifetime> by_offset;
  for (const auto& [bytes, tensor] : by_size) {
    const Lifetime& lifetime = lifetimes[tensor];
    int64_t offset = 0;
    for (const auto& [start, other] : by_offset) {
      if (other.last < lifetime.first || lifetime.last < other.first) continue;
      if (offset + bytes <= start) break;
      offset = std::max(offset, start + round_up(other.bytes, unit));
    }
    by_offset.emplace(offset, lifetime);
    plan.offsets[tensor] = offset;
    plan.bytes = std::max(plan.bytes, offset + bytes);
  }
  return plan;
}

}  // namespace tilesmith
