// For tests: a model under its default schedules.
#pragma once

#include "graph/compile_task.h"
#include "graph/executable.h"
#include "graph/passes.h"

namespace tilesmith {

inline Arrays run_model(Model model, const Arrays& inputs, ThreadPool& pool,
                        const GraphOptions& passes = {}) {
  const Partition parts = optimize(model, passes);
  std::vector<CompiledKernel> code;
  code.reserve(parts.tasks.size());
  for (const Task& task : parts.tasks) code.push_back(compile_task(task.workload));
  return Executable(model, parts.calls, code, pool).run(inputs);
}

}  // namespace tilesmith
