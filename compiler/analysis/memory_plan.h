// Places tensors in one block of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tilesmith {

/// `bytes` that are needed from the time `first` to the time `last`, both included.
struct Lifetime {
  int64_t bytes;
  size_t first;
  size_t last;
};

struct MemoryPlan {
  std::vector<int64_t> offsets;  ///< One for each lifetime, in whole units.
  int64_t bytes = 0;
};

/// Tensors share memory only if their lifetimes are apart. The largest are placed first, each in
/// the lowest gap that holds it.
MemoryPlan plan_memory(std::span<const Lifetime> lifetimes, int64_t unit);

/// For tensors whose sizes are open: a slot for each, which it shares only with those whose
/// lifetimes are apart. Slots are numbered from 0, and tensors of like `bytes` go together.
std::vector<size_t> assign_slots(std::span<const Lifetime> lifetimes);

}  // namespace tilesmith
