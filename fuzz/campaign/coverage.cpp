#include "fuzz/campaign/coverage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {

CoverageMap::CoverageMap(const std::filesystem::path& file, size_t edges) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  // With its blocks in place, a full disk cannot show as a fault in a later store.
  int error = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, static_cast<off_t>(edges));
  void* memory = error != 0
                     ? MAP_FAILED
                     : mmap(nullptr, edges, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (error == 0) error = errno;
  if (descriptor >= 0) close(descriptor);
  if (memory == MAP_FAILED) fail_to_write(file, error);
  features_ = {static_cast<uint8_t*>(memory), edges};
}

CoverageMap::~CoverageMap() {
  munmap(features_.data(), features_.size());
}

bool CoverageMap::add(std::span<const uint8_t> times) {
  bool is_new = false;
  for (size_t edge = 0; edge < times.size(); ++edge) {
    // Most are 0, and this runs after every case.
    for (uint64_t word = 0; edge + sizeof word < times.size(); edge += sizeof word) {
      std::memcpy(&word, &times[edge], sizeof word);
      if (word != 0) break;
    }
    const uint8_t feature = std::bit_floor(times[edge]);
    if ((features_[edge] & feature) == feature) continue;
    __atomic_fetch_or(&features_[edge], feature, __ATOMIC_RELAXED);
    is_new = true;
  }
  return is_new;
}

Covered::Covered(const std::filesystem::path& file) {
  if (std::error_code unreadable; std::filesystem::exists(file, unreadable))
    features_ = read_file(file);
}

void Covered::add(const Covered& other) {
  features_.resize(std::max(features_.size(), other.features_.size()));
  std::ranges::transform(other.features_, features_, features_.begin(), std::bit_or<char>());
}

int64_t Covered::edges() const {
  return std::ssize(features_) - std::ranges::count(features_, 0);
}

int64_t Covered::features() const {
  int64_t count = 0;
  for (const unsigned char edge : features_) count += std::popcount(edge);
  return count;
}

}  // namespace tilesmith::fuzz
