// The schedule that a workload gets when it brings none.
#pragma once

#include "autoschedule/decider.h"
#include "schedule/schedule.h"
#include "support/machine/cpu.h"

namespace tilesmith {

/// What the default schedule needs to know of a CPU.
struct CpuModel {
  int vector_bytes = 32;
  int vector_registers = 16;
  int64_t cache_bytes = usual_cache_bytes;
  int cores = usual_cores;

  int64_t lanes(Type type) const { return vector_bytes / size_of(type); }
};

CpuModel model_of(const Cpu& cpu);

/// Inlines, fuses, tiles, and spreads over the lanes and threads of the target, by ordinary steps.
/// Every workload has one.
Schedule default_schedule(const Workload& workload, const ScheduleOptions& options = {},
                          const CpuModel& cpu = model_of(native_cpu()));

/// Another point of the same rules' space. Whatever the decisions are, it is a valid schedule.
Schedule draw_schedule(const Workload& workload, const ScheduleOptions& options,
                       const CpuModel& cpu, std::optional<Decider> decider);

}  // namespace tilesmith
