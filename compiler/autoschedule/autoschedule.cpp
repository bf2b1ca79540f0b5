#include "autoschedule/autoschedule.h"

#include "autoschedule/cpu/scheduler.h"
#include "autoschedule/gpu/scheduler.h"

namespace tilesmith {

CpuModel model_of(const Cpu& cpu) {
  if (cpu.architecture == Architecture::AArch64) return {16, 32, cpu.cache_bytes, cpu.cores};
  if (cpu.has("avx512f")) return {64, 32, cpu.cache_bytes, cpu.cores};
  return {cpu.has("avx2") ? 32 : 16, 16, cpu.cache_bytes, cpu.cores};
}

Schedule default_schedule(const Workload& workload, const ScheduleOptions& options,
                          const CpuModel& cpu) {
  return draw_schedule(workload, options, cpu, std::nullopt);
}

Schedule draw_schedule(const Workload& workload, const ScheduleOptions& options,
                       const CpuModel& cpu, std::optional<Decider> decider) {
  if (options.target.is_gpu())
    return GpuScheduler(workload, options, std::move(decider)).schedule();
  return CpuScheduler(workload, options, cpu, std::move(decider)).schedule();
}

}  // namespace tilesmith
