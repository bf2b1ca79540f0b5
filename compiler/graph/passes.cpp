#include "graph/passes.h"

#include "graph/caches.h"
#include "graph/dependencies.h"

namespace tilesmith {

std::span<const GraphPass> graph_passes() {
  static constexpr auto passes = std::to_array<GraphPass>({
      // First, because the oracles hold every later pass to what this one has made.
      {.name = "batch-norm-folding", .rewrite = fold_batch_norms, .changes_rounding = true},
      {"dead-nodes", without_dead_tensors},
      {"constant-folding", fold_constants},
      {"common-nodes", merge_common_tensors},
      {"layout", move_channels_last},
      {"tied-weights", store_tied_weights_in_panels},
      {"cache-layout", store_caches_by_step},
      {"fusion"},
      {"weight-packing"},
      {"memory-plan"},
      // These two are chosen by a tuning database.
      {"layout-planning"},
      {"winograd"},
  });
  return passes;
}

Partition optimize(Model& model, const GraphOptions& options) {
  const auto runs = [&](std::string_view name) { return !options.skipped.contains(name); };
  for (const GraphPass& pass : graph_passes()) {
    if (pass.rewrite == nullptr || !runs(pass.name)) continue;
    if (options.before_pass) options.before_pass(pass);
    model.workload = pass.rewrite(std::move(model.workload));
    if (options.after_pass) options.after_pass(pass, model.workload);
  }
  model.shares_memory = runs("memory-plan");
  Partition parts =
      partition(model.workload, {.fuses = runs("fusion"), .packs_weights = runs("weight-packing")});
  if (options.tune) options.tune(model.workload, parts, options.skipped);
  return parts;
}

}  // namespace tilesmith
