#include "oracle/native/native_model.h"

#include <algorithm>

#include "graph/compile_tasks.h"
#include "graph/model_inputs.h"
#include "ir/sizes.h"
#include "oracle/semantics/reference.h"
#include "support/machine/available_cpus.h"

namespace tilesmith::oracle {
namespace {

/// A model of fewer iterations runs sooner than its code is optimized, or a thread started.
constexpr int64_t little_work = 1 << 20;

/// What depends on data is taken to be short.
SizeValues small_sizes(const Model& model) {
  SizeValues sizes;
  for (const Expr size : sizes_of(model)) {
    const auto [least, most] = range_of(model, size);
    if (depends_on_data(model, size)) sizes[size.name()] = std::clamp<int64_t>(16, least, most);
  }
  return usual_sizes(model, sizes);
}

bool is_small(const Model& model) {
  return iteration_count(at_sizes(model.workload, small_sizes(model))) < little_work;
}

}  // namespace

NativeModel::NativeModel(Model model, const PassNames& skipped)
    : pool_(is_small(model) ? 1 : available_cpus()) {
  const std::map<TensorName, size_t> blocks = blocks_of(model.workload, model.exits);
  std::erase_if(model.index_checks, [&](const IndexCheck& check) {
    if (!runs_once(blocks.at(check.farthest), model.exits)) return false;
    model.outputs.push_back({output_for(check), check.farthest});
    return true;
  });
  const Optimization level = is_small(model) ? Optimization::Minimal : Optimization::Full;
  const Partition parts = optimize(model, {.skipped = skipped, .cpu = std::nullopt});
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
