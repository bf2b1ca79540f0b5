// For tests: a model under its default schedules.
#pragma once

#include "graph/compile_tasks.h"
#include "graph/executable.h"
#include "graph/passes.h"

namespace tilesmith {

inline Arrays run_model(Model model, const Arrays& inputs, ThreadPool& pool,
                        const GraphOptions& passes = {}) {
  const Partition parts = optimize(model, passes);
  return Executable(model, parts.calls, compile_tasks(parts.tasks), pool).run(inputs);
}

}  // namespace tilesmith
