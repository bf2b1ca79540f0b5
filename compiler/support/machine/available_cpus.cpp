#include "support/machine/available_cpus.h"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "support/machine/control_groups.h"

namespace tilesmith {

int available_cpus() {
  static const std::optional<int64_t> quota = ControlGroups().cpu_quota();
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  return static_cast<int>(std::min<int64_t>(count, quota.value_or(count)));
}

}  // namespace tilesmith
