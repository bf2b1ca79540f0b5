// Memory for native code, between guards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace tilesmith::oracle {

/// Poisoned bytes between two pages that cannot be touched. One end is flush with its page, so
/// that even a read beyond it crashes. At the other, the rest of the page shows what was written.
class GuardedBytes {
 public:
  enum class Flush : uint8_t { Start, End };

  /// Throws MissingDependency when memory runs out.
  GuardedBytes(size_t size, size_t alignment, Flush flush);

  std::span<std::byte> bytes() const { return bytes_; }
  /// Keeps the memory alive.
  std::shared_ptr<std::byte> share() const { return {mapping_, bytes_.data()}; }
  /// Where a guard zone was written, counted from the first of `bytes`.
  std::optional<int64_t> stray_write() const;

 private:
  std::shared_ptr<void> mapping_;
  std::span<std::byte> accessible_;
  std::span<std::byte> bytes_;
};

}  // namespace tilesmith::oracle
