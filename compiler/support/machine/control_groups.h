// What Linux's control groups, of version 1 or 2, allow this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tilesmith {

/// A group's limit is the least of its own and of those of the groups above it.
struct ControlGroups {
  /// In whole CPUs, rounded up.
  std::optional<int64_t> cpu_quota() const;
  /// In bytes.
  std::optional<int64_t> memory_limit() const;

  std::string root = "/sys/fs/cgroup";           ///< Where the hierarchies are mounted.
  std::string membership = "/proc/self/cgroup";  ///< The file that lists the process's groups.
};

}  // namespace tilesmith
