#include "fuzz/target.h"

#include <array>
#include <new>

#include <fmt/core.h>
#include <algorithm>
#include "fuzz/against/adapter.h"
#include "oracle/runner.h"
#include "support/error.h"

namespace tilesmith::fuzz {

extern const FuzzTarget schedule_target;
extern const FuzzTarget gpu_target;
extern const FuzzTarget gpu_blind_target;
extern const FuzzTarget space_target;
extern const FuzzTarget large_target;
extern const FuzzTarget graph_target;
extern const FuzzTarget tuned_graph_target;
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
      &gpu_target,
      &gpu_blind_target,
      &space_target,
      &large_target,
      &graph_target,
      &tuned_graph_target,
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

std::shared_ptr<oracle::Runner> runner_of(Context& context) {
  if (!context.connection && !context.runner.empty())
    context.connection = std::make_shared<oracle::Runner>(context.runner);
  return context.connection;
}

const Variant& use_variant(Context& context, const Variant& picked) {
  context.variant = context.pinned.value_or(picked);
  if (!context.variant.optimization) context.variant.optimization = picked.optimization;
  if (context.on_variant) context.on_variant(context.variant);
  return context.variant;
}

std::optional<Failure> run_case(const FuzzTarget& target, std::string_view text, Context& context) {
  const auto failure = [&](std::string_view kind, const std::exception& error) {
    return Failure{.kind = std::string(kind),
                   .blame = std::string(target.name),
                   .detail = error.what(),
                   .variant = context.variant};
  };
  try {
    return target.run(text, context);
  } catch (const InputError& error) {
    return failure(invalid_case, error);
  } catch (const std::bad_alloc& error) {
    return failure("out-of-memory", error);
  } catch (const MissingDependency& error) {
    return failure(missing_resource, error);
  } catch (const std::exception& error) {
    return failure("internal-error", error);
  }
}

}  // namespace tilesmith::fuzz
