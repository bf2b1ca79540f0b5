#include "fuzz/generate/case.h"

#include <algorithm>
#include <array>

#include "arith/rules/rules.h"
#include "arith/validate.h"
#include "autoschedule/autoschedule.h"
#include "fuzz/generate/gpu_shapes.h"
#include "fuzz/generate/near_miss.h"
#include "fuzz/generate/open_sizes.h"
#include "fuzz/generate/walk.h"
#include "fuzz/generate/workload.h"
#include "fuzz/reduce/edits.h"
#include "fuzz/rule_counts.h"
#include "fuzz/step_words.h"
#include "ir/sizes.h"
#include "ir/text/print.h"

namespace tilesmith::fuzz {
namespace {

/// Gives the case a new seed and no trace, and tells whoever waits for a crash.
Case bare_case(Choices& choices, Context& context, Workload workload, const Target& target) {
  Case tile{.target = target,
            .seed = choices.below(100'000),
            .workload = std::move(workload),
            .expectations = {{.what = Expectation::Safe{}}}};
  if (context.on_attempt) context.on_attempt(to_string(tile));
  return tile;
}

/// Those that seldom fire are drawn more often.
const Rule& draw_rule(Choices& choices, const Context& context) {
  const std::vector<Rule>& rules = context.plant.rules().rules();
  const Rule* rarest = &rules[choices.below(rules.size())];
  for (int64_t rivals = choices.between(0, 8); rivals > 0; --rivals) {
    const Rule& rival = rules[choices.below(rules.size())];
    if (firings(context.counters, rival.name) < firings(context.counters, rarest->name))
      rarest = &rival;
  }
  return *rarest;
}

/// Some workloads get instances of rules, so that a new rule is fuzzed at once.
Workload with_some_rules(Choices& choices, const Context& context, Workload workload) {
  const Rule* focus = context.plant.rules().find(context.focus);
  if (focus == nullptr && !choices.chance(1, 4)) return workload;
  std::vector<Expr> patterns;
  for (int64_t left = choices.between(1, 24); left > 0; --left) {
    const Rule& rule = focus != nullptr ? *focus : draw_rule(choices, context);
    // The modes that a rule does not claim are where it must hold back.
    patterns.push_back(choices.pick(rule.claims).left);
  }
  return with_rule_instances(choices, std::move(workload), patterns);
}

bool is_accepted(const Workload& workload) try {
  validate(workload);
  return true;
} catch (const InputError&) {
  return false;
}

Workload draw_workload(Choices& choices, Context& context, Extents extents) {
  Workload workload = with_near_misses(
      choices, context, with_some_rules(choices, context, generate_workload(choices)));
  return extents == Extents::Open ? with_open_sizes(choices, std::move(workload)) : workload;
}

void observe_workload(Context& context, const Workload& workload) {
  int64_t stages = 0;
  int64_t iterations = 0;
  for (const Tensor& tensor : workload.tensors) {
    if (!tensor.definition) continue;
    ++stages;
    iterations +=
        element_count(tensor.shape) * element_count(extents_of(tensor.definition->reduction_axes));
  }
  context.counters.observe("stages", stages);
  context.counters.observe("iterations", iterations);
}

/// People leave out the results that they do not need, with `_` or altogether.
Trace with_fewer_names(Choices& choices, Trace trace) {
  const std::set<std::string> used = words_of(trace);
  for (Step& step : trace) {
    if (!choices.chance(1, 8)) continue;
    std::ranges::replace_if(step.results, [&](auto& name) { return !used.contains(name); }, "_");
    if (std::ranges::count(step.results, "_") == std::ssize(step.results)) step.results.clear();
  }
  return trace;
}

Case finished(Choices& choices, Context& context, Case tile, Walk& walk) {
  // Now and then a refusal by lowering is left for the run to meet.
  if (tile.target.is_gpu() && !choices.chance(1, 16)) walk.settle();
  tile.trace = with_fewer_names(choices, walk.trace());
  observe_workload(context, tile.workload);
  context.counters.observe("changing steps", walk.changes());
  return tile;
}

/// Nothing if the compiler fails to make it. A case without a trace then shows why.
std::optional<Trace> default_trace(Context& context, const Case& tile) {
  if (context.on_phase) context.on_phase("default schedule");
  try {
    return default_schedule(tile.workload, schedule_options(context.plant, tile.target)).trace();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

/// A case of `workload` under some of the default schedule, and then other steps.
Case near_default(Choices& choices, Context& context, Case tile) {
  const auto trace = choices.chance(2, 3) ? default_trace(context, tile) : std::nullopt;
  if (!trace) {
    if (tile.target.limits.f64) tile.expectations = {{.what = Expectation::Same{}}};
    observe_workload(context, tile.workload);
    return tile;
  }
  Walk walk(choices, context, tile);
  const size_t kept = std::min(choices.below((2 * trace->size()) + 1),
                               (tile.target.is_gpu() ? max_gpu_steps : max_steps) - 8);
  walk.follow(std::span(*trace).first(std::min(kept, trace->size())));
  walk.settle();
  walk.wander(choices.between(2, 8));
  return finished(choices, context, std::move(tile), walk);
}

/// One of the reducer's edits, which here serve to move extents and expressions about.
Case edited(Choices& choices, Case tile) {
  const std::vector<Case> edits =
      choices.pick({shrink_extents, shrink_extents, shrink_expressions})(tile);
  if (edits.empty()) return tile;
  Case edit = choices.pick(edits);
  return is_accepted(edit.workload) ? edit : tile;
}

}  // namespace

Workload with_near_misses(Choices& choices, Context& context, Workload workload) {
  for (int tries = choices.chance(1, 3) ? 4 : 0; tries > 0; --tries) {
    Workload near = near_miss_of(choices, workload);
    if (context.on_attempt) context.on_attempt(to_string(near));
    const bool passes = is_accepted(near);
    context.counters.count(passes ? "near misses/accepted" : "near misses/rejected");
    if (passes) workload = std::move(near);
  }
  return workload;
}

Case generate_gpu_shaped_case(Choices& choices, Context& context, const Target& target,
                              Extents extents) {
  Case tile = bare_case(choices, context, draw_workload(choices, context, extents), target);
  if (choices.chance(1, 6)) return near_default(choices, context, std::move(tile));
  Walk walk(choices, context, tile);
  if (choices.chance(1, 4)) walk.wander(choices.between(1, 3));
  walk.settle();
  shape_for_gpu(choices, walk);
  walk.wander(choices.between(0, 4));
  return finished(choices, context, std::move(tile), walk);
}

Case generate_case(Choices& choices, Context& context, const Target& target, Extents extents) {
  Case tile = bare_case(choices, context, draw_workload(choices, context, extents), target);
  if (choices.chance(1, 8)) return near_default(choices, context, std::move(tile));
  Walk walk(choices, context, tile);
  walk.wander(choices.chance(1, 16) ? choices.between(14, max_steps) : choices.between(2, 14));
  return finished(choices, context, std::move(tile), walk);
}

Case mutate_case(Choices& choices, Context& context, Case tile) {
  // The families of stages take constant shapes.
  switch (choices.weighted(std::array{6U, sizes_of(tile.workload).empty() ? 2U : 0U, 1U})) {
    case 1:
      tile.workload =
          with_some_rules(choices, context, extend_workload(choices, std::move(tile.workload)));
      break;
    case 2: tile = edited(choices, std::move(tile)); break;
    default: break;
  }
  Trace old = tile.trace.value_or(Trace{});
  tile = bare_case(choices, context, std::move(tile.workload), tile.target);
  if (old.size() > 1 && choices.chance(1, 6)) {
    const size_t first = choices.below(old.size() - 1);
    std::swap(old[first], old[first + 1]);
  }

  // The old steps up to a cut, then new ones, then the old ones from the cut or a little after.
  const size_t cut = choices.below(old.size() + 1);
  const size_t skipped =
      std::min(choices.pick<size_t>({0, 0, 1, 1, 3, max_steps}), old.size() - cut);
  Walk walk(choices, context, tile);
  walk.follow(std::span(old).first(cut));
  if (tile.target.is_gpu() && choices.chance(1, 2)) walk.settle();
  const Schema* replaced = skipped == 1 ? find_schema(old[cut].primitive) : nullptr;
  if (replaced != nullptr && replaced->changes_program && choices.chance(1, 2)) {
    walk.wander(1, replaced);
  } else {
    walk.wander(choices.between(1, 3));
  }
  walk.follow(std::span(old).subspan(cut + skipped));
  walk.wander(std::max<int64_t>(choices.between(0, 8) - walk.changes(), 0));
  return finished(choices, context, std::move(tile), walk);
}

}  // namespace tilesmith::fuzz
