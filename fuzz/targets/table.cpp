// Every fuzz target, and the choice among them.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fuzz/against/adapter.h"
#include "fuzz/target.h"
#include "support/error.h"

namespace tilesmith::fuzz {

extern const FuzzTarget schedule_target;
extern const FuzzTarget sizes_target;
extern const FuzzTarget gpu_target;
extern const FuzzTarget gpu_sizes_target;
extern const FuzzTarget gpu_blind_target;
extern const FuzzTarget space_target;
extern const FuzzTarget large_target;
extern const FuzzTarget layers_target;
extern const FuzzTarget refusal_target;
extern const FuzzTarget long_sum_target;
extern const FuzzTarget forms_target;
extern const FuzzTarget graph_target;
extern const FuzzTarget import_target;
extern const FuzzTarget spelling_target;
extern const FuzzTarget tuned_graph_target;
extern const FuzzTarget bf16_graph_target;
extern const FuzzTarget selection_target;
extern const FuzzTarget simplify_target;
extern const FuzzTarget bounds_target;
extern const FuzzTarget machine_arithmetic_target;
extern const FuzzTarget iteration_map_target;
extern const FuzzTarget region_target;
extern const FuzzTarget sweep_target;
extern const FuzzTarget tile_parser_target;
extern const FuzzTarget expression_parser_target;
extern const FuzzTarget rules_parser_target;
extern const FuzzTarget npy_parser_target;
extern const FuzzTarget onnx_parser_target;
extern const FuzzTarget against_schedule_target;
extern const FuzzTarget against_step_target;
extern const FuzzTarget against_simplify_target;
extern const FuzzTarget against_graph_target;

std::span<const FuzzTarget* const> fuzz_targets() {
  // clang-format off
  static constexpr std::array table = {
      &schedule_target,
      &sizes_target,
      &gpu_target,
      &gpu_sizes_target,
      &gpu_blind_target,
      &space_target,
      &large_target,
      &layers_target,
      &refusal_target,
      &long_sum_target,
      &forms_target,
      &graph_target,
      &import_target,
      &spelling_target,
      &tuned_graph_target,
      &bf16_graph_target,
      &selection_target,
      &simplify_target,
      &bounds_target,
      &machine_arithmetic_target,
      &iteration_map_target,
      &region_target,
      &sweep_target,
      &tile_parser_target,
      &expression_parser_target,
      &rules_parser_target,
      &npy_parser_target,
      &onnx_parser_target,
      &against_schedule_target,
      &against_step_target,
      &against_simplify_target,
      &against_graph_target,
  };
  // clang-format on
  return table;
}

const FuzzTarget& find_fuzz_target(std::string_view name) {
  std::string names;
  for (const FuzzTarget* target : fuzz_targets()) {
    if (target->name == name) return *target;
    names += (names.empty() ? "" : ", ") + std::string(target->name);
  }
  throw InputError("`" + std::string(name) + "` is not a fuzz target. The targets are " + names);
}

std::vector<const FuzzTarget*> targets_for(const Context& context) {
  std::vector<const FuzzTarget*> targets;
  std::ranges::copy_if(fuzz_targets(), std::back_inserter(targets), [&](const FuzzTarget* target) {
    return context.adapter ? context.adapter->peer().takes(target->request)
                           : target->request.empty();
  });
  return targets;
}

const FuzzTarget& counterpart(const FuzzTarget& target, const Context& context) {
  const std::vector<const FuzzTarget*> targets = targets_for(context);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every target is a static.
  if (!context.adapter || std::ranges::count(targets, &target) > 0) return target;
  const auto found = std::ranges::find(targets, target.extension, &FuzzTarget::extension);
  if (found != targets.end()) return **found;
  throw InputError(fmt::format("the adapter for {} takes no {} cases", context.adapter->peer().name,
                               target.extension));
}

}  // namespace tilesmith::fuzz
