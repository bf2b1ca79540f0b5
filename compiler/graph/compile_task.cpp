#include "graph/compile_task.h"

#include "lower/lower.h"
#include "schedule/default_schedule.h"

namespace tilesmith {

CompiledKernel compile_task(const Workload& task, Optimization optimization) {
  const Refusable<Kernel> kernel = lower(default_schedule(task).program());
  if (!kernel) internal_error("lowering refused a default schedule: " + kernel.error().reason);
  return CompiledKernel(*kernel, optimization);
}

}  // namespace tilesmith
