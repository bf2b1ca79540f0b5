#include "support/memory.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "support/error.h"

namespace tilesmith {
namespace {

/// The least of the limits on this process's control group and on those around it.
int64_t group_limit() {
  std::ifstream groups("/proc/self/cgroup");
  int64_t least = INT64_MAX;
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    std::filesystem::path folder = "/sys/fs";
    for (const auto& part : std::filesystem::path("cgroup" + line.substr(3))) {
      folder /= part;
      if (int64_t limit = 0; std::ifstream(folder / "memory.max") >> limit)
        least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

std::optional<int64_t> address_space_limit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return static_cast<int64_t>(limit.rlim_cur);
}

int64_t usable_memory() {
  static const int64_t bytes = std::min({sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                         group_limit(), address_space_limit().value_or(INT64_MAX)});
  return bytes;
}

void require_memory(double bytes, std::string_view for_what) {
  const auto usable = static_cast<double>(usable_memory());
  if (bytes <= usable) return;
  throw MissingDependency(
      fmt::format("not enough memory: {} take {:.1f} GB, and the limit here is {:.1f} GB", for_what,
                  bytes / 1e9, usable / 1e9));
}

int64_t affordable_stack(int64_t wanted) {
  return std::min(wanted, address_space_limit().value_or(INT64_MAX) / 32);
}

void set_stack_of_new_threads(int64_t wanted) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, affordable_stack(wanted));
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace tilesmith
