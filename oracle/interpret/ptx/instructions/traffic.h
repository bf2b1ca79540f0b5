// The accesses that one instruction makes in the lanes of a warp.
#pragma once

#include "oracle/interpret/ptx/decoder.h"

namespace tilesmith::oracle::ptx {

/// Checks an access of `bytes` in each lane, and counts them. Returns their addresses.
inline Lanes checked_accesses(Warp& warp, Mask lanes, const Place& place, int bytes,
                              uint32_t used = UINT32_MAX) {
  // Shared memory serves 128 bytes at a time, so wide accesses go by halves or quarters of a warp.
  const unsigned lanes_a_pass = 128 / std::max(bytes, 4);
  Lanes addresses{};
  std::vector<Address> global;
  std::array<std::vector<Address>, 8> shared;
  for_each_lane(lanes, [&](unsigned lane) {
    addresses[lane] = place.at(warp, lane);
    const Space space = warp.memory_of(lane).check(
        place.space, addresses[lane], std::min(bytes, 32 - std::countl_zero(used)), bytes);
    if (space == Space::Global) global.push_back(addresses[lane]);
    if (space == Space::Shared) shared[lane / lanes_a_pass].push_back(addresses[lane]);
  });
  if (!global.empty()) warp.counts.add_global(global, bytes);
  for (const std::vector<Address>& pass : shared) {
    if (!pass.empty()) warp.counts.add_shared(pass, bytes);
  }
  return addresses;
}

}  // namespace tilesmith::oracle::ptx
