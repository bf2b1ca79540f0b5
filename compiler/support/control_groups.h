// What Linux's control groups, in version 2, allow this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tilesmith {

/// A group's limit is the least of its own and of those of the groups above it.
struct ControlGroup {
  static ControlGroup of_this_process();

  /// In whole CPUs, rounded up.
  std::optional<int64_t> cpu_quota() const;
  /// In bytes.
  std::optional<int64_t> memory_limit() const;

  std::string root;  ///< Where the hierarchy is mounted.
  std::string path;  ///< Such as `/a/b`.
};

}  // namespace tilesmith
