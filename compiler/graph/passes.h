// The graph passes, which take a model from its import to its tasks.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "graph/model.h"
#include "graph/partition.h"
#include "support/machine/cpu.h"

namespace tilesmith {

struct GraphPass {
  std::string_view name;
  /// It keeps the inputs and the outputs, with their names. Null for a pass that changes no tensor,
  /// but how they are cut into tasks or placed in memory.
  Workload (*rewrite)(Workload model) = nullptr;
  /// Beyond what the language allows any compiler. It is still an identity of real numbers.
  bool changes_rounding = false;
};

/// In order.
std::span<const GraphPass> graph_passes();

using PassNames = std::set<std::string, std::less<>>;

struct GraphOptions {
  /// A model is right without any of them.
  PassNames skipped;
  /// The CPU that the tasks are shaped for. Nothing for a GPU.
  std::optional<Cpu> cpu = native_cpu();
  std::function<void(const GraphPass& pass)> before_pass;
  /// Only those that rewrite the model.
  std::function<void(const GraphPass& pass, Workload& model)> after_pass;
  /// Gives the tasks their layouts, forms and schedules, in the place of the usual ones.
  std::function<void(Workload& model, Partition& parts, const PassNames& skipped)> tune;
};

/// For `GraphOptions::cpu`.
inline std::optional<Cpu> cpu_unless_gpu(const Target& target, const Cpu& cpu) {
  return target.is_gpu() ? std::nullopt : std::optional(cpu);
}

/// Rewrites `model`, and cuts it into tasks.
Partition optimize(Model& model, const GraphOptions& options = {});

// Each is one file in passes/.
Workload fold_batch_norms(Workload model);
Workload multiply_bytes(Workload model);
Workload take_keys_in_blocks(Workload model);
Workload fold_constants(Workload model);
Workload merge_common_tensors(Workload model);
Workload collapse_movements(Workload model);
Workload merge_groups(Workload model);
Workload move_channels_last(Workload model);
Workload widen_in_readers(Workload model);
Workload store_tied_weights_in_panels(Workload model);

}  // namespace tilesmith
