#include "oracle/interpret/ptx/counts.h"

#include <algorithm>
#include <array>
#include <vector>

#include "support/rounding.h"

namespace tilesmith::oracle::ptx {
namespace {

constexpr int64_t sector_bytes = 32;
constexpr int64_t bank_bytes = 4;
constexpr int64_t banks = 32;

/// The distinct units that the accesses touch. Each is aligned to its size.
std::vector<uint64_t> units_of(std::span<const uint64_t> addresses, int bytes, uint64_t unit) {
  std::vector<uint64_t> units;
  for (const uint64_t address : addresses) {
    for (uint64_t own = address / unit; own * unit < address + bytes; ++own) units.push_back(own);
  }
  std::ranges::sort(units);
  units.erase(std::ranges::unique(units).begin(), units.end());
  return units;
}

}  // namespace

void Counts::add_global(std::span<const uint64_t> addresses, int bytes) {
  global_sectors += std::ssize(units_of(addresses, bytes, sector_bytes));
  least_global_sectors +=
      ceil_div(std::ssize(units_of(addresses, bytes, bytes)) * bytes, sector_bytes);
}

void Counts::add_shared(std::span<const uint64_t> addresses, int bytes) {
  const std::vector<uint64_t> words = units_of(addresses, bytes, bank_bytes);
  std::array<int64_t, banks> depths = {};
  for (const uint64_t word : words) ++depths[word % banks];
  shared_wavefronts += std::ranges::max(depths);
  least_shared_wavefronts += ceil_div(std::ssize(words), banks);
}

}  // namespace tilesmith::oracle::ptx
