// What a launch costs, in units that need no clock.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

namespace tilesmith::oracle::ptx {

struct Counts {
  /// The 32-byte sectors that each warp's accesses touch, and the fewest that would hold the same
  /// distinct bytes.
  int64_t global_sectors = 0;
  int64_t least_global_sectors = 0;
  /// The passes over the 32 banks of shared memory, and as many if no two words shared a bank.
  int64_t shared_wavefronts = 0;
  int64_t least_shared_wavefronts = 0;
  int64_t instructions = 0;  ///< Executed by warps.
  int64_t tensor_instructions = 0;

  static constexpr auto members = std::to_array<std::pair<const char*, int64_t Counts::*>>({
      {"global_sectors", &Counts::global_sectors},
      {"least_global_sectors", &Counts::least_global_sectors},
      {"shared_wavefronts", &Counts::shared_wavefronts},
      {"least_shared_wavefronts", &Counts::least_shared_wavefronts},
      {"instructions", &Counts::instructions},
      {"tensor_instructions", &Counts::tensor_instructions},
  });

  /// One instruction's accesses of `bytes` each.
  void add_global(std::span<const uint64_t> addresses, int bytes);
  /// Those of them that the hardware tries to serve in one pass.
  void add_shared(std::span<const uint64_t> addresses, int bytes);
};

}  // namespace tilesmith::oracle::ptx
