#include "graph/compile_task.h"

#include "autoschedule/autoschedule.h"
#include "lower/gpu/limits.h"
#include "lower/lower.h"

namespace tilesmith {

Kernel default_kernel(const Workload& workload, const Target& target, const Cpu& cpu) {
  Refusable<Kernel> kernel =
      lower(default_schedule(workload, {.target = target}, model_of(cpu)).program());
  if (kernel) return *std::move(kernel);
  if (kernel.error().check == checks::type_limit.name) throw InputError(kernel.error().reason);
  internal_error("lowering refused a default schedule: " + kernel.error().reason);
}

CompiledKernel compile_task(const Workload& task, Optimization optimization) {
  return CompiledKernel(default_kernel(task, {}), optimization);
}

Schedule schedule_of(const Task& task, const Target& target, const Cpu& cpu) {
  if (!task.tuned) return default_schedule(task.workload, {.target = target}, model_of(cpu));
  auto schedule = replay(task.workload, *task.tuned, {.target = target});
  invariant(schedule.has_value(), "a tuned schedule no longer replays");
  return *std::move(schedule);
}

Kernel kernel_of(const Task& task, const Target& target, const Cpu& cpu) {
  if (!task.tuned) return default_kernel(task.workload, target, cpu);
  Refusable<Kernel> kernel = lower(schedule_of(task, target, cpu).program());
  invariant(kernel.has_value(), "lowering refused a tuned schedule");
  return *std::move(kernel);
}

}  // namespace tilesmith
