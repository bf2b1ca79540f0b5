#include "graph/passes.h"

#include "graph/caches.h"
#include "graph/dependencies.h"
#include "graph/forms.h"

namespace tilesmith {

std::span<const GraphPass> graph_passes() {
  static constexpr auto passes = std::to_array<GraphPass>({
      // First, because the oracles hold every later pass to what these have made.
      {.name = "batch-norm-folding", .rewrite = fold_batch_norms, .changes_rounding = true},
      {.name = "integer-products", .rewrite = multiply_bytes, .changes_rounding = true},
      {.name = "online-softmax", .rewrite = take_keys_in_blocks, .changes_rounding = true},
      {"dead-nodes", without_dead_tensors},
      {"constant-folding", fold_constants},
      {"common-nodes", merge_common_tensors},
      {"movements", collapse_movements},
      {"flat-groups", merge_groups},
      {"layout", move_channels_last},
      {"late-widening", widen_in_readers},
      {"tied-weights", store_tied_weights_in_panels},
      {"cache-layout", store_caches_by_step},
      {"fusion"},
      {"chaining"},
      {"weight-packing"},
      {"memory-plan"},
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
      partition(model.workload,
                {.fuses = runs("fusion"),
                 .cache_bytes = options.cpu && runs("chaining") ? options.cpu->cache_bytes : 0,
                 .packs_weights = runs("weight-packing")});
  if (options.tune) {
    options.tune(model.workload, parts, options.skipped);
  } else if (options.cpu && runs("winograd")) {
    const auto usual = [&](size_t task) {
      return usual_form(parts.tasks[task].workload, *options.cpu);
    };
    parts = with_forms(parts.tasks, parts.calls, usual, model.workload);
  }
  return parts;
}

}  // namespace tilesmith
