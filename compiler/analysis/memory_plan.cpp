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

std::vector<size_t> assign_slots(std::span<const Lifetime> lifetimes) {
  std::multimap<size_t, size_t> by_start;
  for (size_t tensor = 0; tensor < lifetimes.size(); ++tensor)
    by_start.emplace(lifetimes[tensor].first, tensor);

  std::vector<size_t> slot_of(lifetimes.size());
  std::vector<Lifetime> slots;
  std::multimap<size_t, size_t> in_use;  // By the time at which they end.
  std::multimap<int64_t, size_t> free;   // By their bytes.
  for (const auto& [start, tensor] : by_start) {
    for (; !in_use.empty() && in_use.begin()->first < start; in_use.erase(in_use.begin()))
      free.emplace(slots[in_use.begin()->second].bytes, in_use.begin()->second);
    const Lifetime& lifetime = lifetimes[tensor];
    size_t slot = slots.size();
    if (free.empty()) {
      slots.push_back(lifetime);
    } else {
      const auto fitting = free.lower_bound(lifetime.bytes);
      slot = free.extract(fitting == free.end() ? std::prev(fitting) : fitting).mapped();
      slots[slot].bytes = std::max(slots[slot].bytes, lifetime.bytes);
    }
    in_use.emplace(lifetime.last, slot_of[tensor] = slot);
  }
  return slot_of;
}

}  // namespace tilesmith
