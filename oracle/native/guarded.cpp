#include "oracle/native/guarded.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "oracle/interpret/execution.h"
#include "support/rounding.h"

namespace tilesmith::oracle {

GuardedBytes::GuardedBytes(size_t size, size_t alignment, Flush flush) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t inner = round_up(size, page);
  const size_t guard = 16 * page;  // Wide enough that a stray row lands in it too.
  const size_t total = inner + (2 * guard);

  void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start != MAP_FAILED) {
    mapping_ = {start, [total](void* mapping) { munmap(mapping, total); }};
    accessible_ = {static_cast<std::byte*>(start) + guard, inner};
  }
  if (!mapping_ || mprotect(accessible_.data(), inner, PROT_READ | PROT_WRITE) != 0) {
    throw MissingDependency(fmt::format("not enough memory for a buffer of {} bytes", size));
  }
  std::ranges::fill(accessible_, poison);
  bytes_ =
      accessible_.subspan(flush == Flush::End ? (inner - size) / alignment * alignment : 0, size);
}

std::optional<int64_t> GuardedBytes::stray_write() const {
  for (const std::span<std::byte> zone : {std::span(accessible_.begin(), bytes_.begin()),
                                          std::span(bytes_.end(), accessible_.end())}) {
    const auto changed = std::ranges::find_if(zone, [](std::byte byte) { return byte != poison; });
    if (changed != zone.end()) return changed - bytes_.begin();
  }
  return std::nullopt;
}

}  // namespace tilesmith::oracle
