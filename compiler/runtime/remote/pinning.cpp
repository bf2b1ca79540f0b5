#include "runtime/remote/pinning.h"

#include <sched.h>

#include <latch>
#include <vector>

namespace tilesmith::remote {

void pin_threads(ThreadPool& pool) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) != pool.workers())
    return;
  struct Meeting {
    std::vector<int> cpus;
    std::latch all_there;
  } meeting = {{}, std::latch(pool.workers())};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) meeting.cpus.push_back(cpu);
  }
  // No thread can take a second iteration, since each waits in its first.
  const auto pin = [](void* closure, int64_t, int64_t, int64_t worker) {
    auto& [cpus, all_there] = *static_cast<Meeting*>(closure);
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(cpus[worker], &own);
    sched_setaffinity(0, sizeof own, &own);
    all_there.arrive_and_wait();
  };
  pool.run(pin, &meeting, pool.workers());
}

}  // namespace tilesmith::remote
