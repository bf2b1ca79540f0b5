// What an instruction works on: the registers of 32 threads, and their memory.
#pragma once

#include <array>
#include <bit>
#include <deque>
#include <vector>

#include "oracle/interpret/ptx/counts.h"
#include "oracle/interpret/ptx/memory.h"

namespace tilesmith::oracle::ptx {

inline constexpr unsigned warp_size = 32;

/// One bit for each lane.
using Mask = uint32_t;
inline constexpr Mask whole_warp = ~Mask{0};

constexpr bool has_lane(Mask lanes, unsigned lane) {
  return ((lanes >> lane) & 1U) != 0;
}

template <class Act>
void for_each_lane(Mask lanes, const Act& act) {
  for (; lanes != 0; lanes &= lanes - 1) act(static_cast<unsigned>(std::countr_zero(lanes)));
}

/// A place among a warp's registers. Literals and special registers have one too.
using Slot = uint32_t;
using Lanes = std::array<uint64_t, warp_size>;

/// Four bytes that `cp.async` has fetched, and has yet to deliver.
struct Delivery {
  Address to;
  uint64_t value;
};

struct Warp {
  Memory& memory;
  Counts& counts;
  int64_t first_thread = 0;
  std::vector<Lanes> registers;
  Mask carries = 0;
  /// For each lane its groups of copies, from the oldest to the one that is still open.
  std::array<std::deque<std::vector<Delivery>>, warp_size> copies = {};

  Lanes& operator[](Slot slot) { return registers[slot]; }
  /// The memory, as a lane sees it.
  Memory& memory_of(unsigned lane) {
    memory.enter(first_thread + lane);
    return memory;
  }
};

}  // namespace tilesmith::oracle::ptx
