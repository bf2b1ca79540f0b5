#include "support/machine/memory.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "support/error.h"
#include "support/machine/control_groups.h"

namespace tilesmith {

std::optional<int64_t> address_space_limit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return static_cast<int64_t>(limit.rlim_cur);
}

int64_t usable_memory() {
  static const int64_t bytes = std::min({sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                         ControlGroups().memory_limit().value_or(INT64_MAX),
                                         address_space_limit().value_or(INT64_MAX)});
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
