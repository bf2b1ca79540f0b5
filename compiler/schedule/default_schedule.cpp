#include "schedule/default_schedule.h"

#include "schedule/cpu_scheduler.h"
#include "schedule/gpu_scheduler.h"

namespace tilesmith {

CpuModel model_of(const Cpu& cpu) {
  if (cpu.architecture == Architecture::AArch64)
    return {.vector_bytes = 16, .vector_registers = 32};
  if (cpu.has("avx512f")) return {.vector_bytes = 64, .vector_registers = 32};
  return {.vector_bytes = cpu.has("avx2") ? 32 : 16, .vector_registers = 16};
}

Schedule default_schedule(const Workload& workload, const ScheduleOptions& options,
                          const CpuModel& cpu) {
  if (options.target.is_gpu()) return GpuScheduler(workload, options).schedule();
  return CpuScheduler(workload, options, cpu).schedule();
}

}  // namespace tilesmith
