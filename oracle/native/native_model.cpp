#include "oracle/native/native_model.h"

#include <utility>

#include "graph/compile_tasks.h"
#include "oracle/semantics/reference.h"
#include "support/machine/available_cpus.h"

namespace tilesmith::oracle {
namespace {

/// A model of fewer iterations runs sooner than its code is optimized, or a thread started.
constexpr int64_t little_work = 1 << 20;

bool is_small(const Model& model) {
  return iteration_count(model.workload) < little_work;
}

}  // namespace

NativeModel::NativeModel(Model model, const PassNames& skipped)
    : pool_(is_small(model) ? 1 : available_cpus()) {
  for (const IndexCheck& check : std::exchange(model.index_checks, {}))
    model.outputs.push_back({output_for(check), check.farthest});
  const Optimization level = is_small(model) ? Optimization::Minimal : Optimization::Full;
  const Partition parts = optimize(model, {.skipped = skipped});
  executable_.emplace(model, parts.calls,
                      compile_tasks(parts.tasks, {.code = {.optimization = level}}), pool_);
}

Arrays NativeModel::run(const Arrays& inputs) {
  return cloned(executable_->run(inputs));
}

PassNames optional_passes() {
  PassNames names;
  for (const GraphPass& pass : graph_passes()) names.emplace(pass.name);
  for (const char* kept : {"dead-nodes", "constant-folding", "weight-packing"}) names.erase(kept);
  return names;
}

Arrays cloned(Arrays arrays) {
  for (auto& [name, values] : arrays) values = values.clone();
  return arrays;
}

}  // namespace tilesmith::oracle
