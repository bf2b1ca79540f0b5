#include "graph/compile_tasks.h"

namespace tilesmith {

std::vector<Module> compile_tasks(std::span<const Task> tasks, CompileOptions options,
                                  const std::function<void(size_t)>& before_task) {
  std::vector<Module> modules;
  for (const Task& task : tasks) {
    if (before_task) before_task(modules.size());
    options.code.number = modules.size();
    modules.push_back(accepted(compile(task.workload, task.tuned, options)));
  }
  return modules;
}

}  // namespace tilesmith
