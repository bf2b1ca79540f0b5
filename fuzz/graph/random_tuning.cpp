#include "fuzz/graph/random_tuning.h"

#include <fmt/core.h>

#include "fuzz/graph/every_choice.h"
#include "graph/layouts/layout_planner.h"
#include "ir/text/print.h"
#include "support/files/scratch_folder.h"
#include "tune/store/apply.h"

namespace tilesmith::fuzz {
namespace {

constexpr double most_plans = 2000;

/// Under made-up times, of which a few are unknown, no plan may take less than the planner's.
void require_best_plan(const LayoutPlanner& planner, const Workload& model, uint64_t seed) {
  std::vector<size_t> options;
  double plans = 1;
  for (const auto& variants : planner.variants())
    plans *= static_cast<double>(options.emplace_back(variants.size()));
  if (plans == 1 || plans > most_plans) return;
  const auto is_blocked = [&](size_t task) {
    return !planner.is_conversion(task) && planner.tasks()[task].name.contains(':');
  };
  Choices choices(seed);
  std::vector<std::optional<double>> times(planner.tasks().size());
  for (size_t task = 0; task < times.size(); ++task) {
    const bool is_plain = !is_blocked(task) && !planner.is_conversion(task);
    if (is_plain || !choices.chance(1, 10))
      times[task] = choices.between(1, planner.is_conversion(task) ? 30 : 100);
  }
  const auto total = [&](const Selection::Choice& choice) {
    Workload scratch = model;
    double ms = 0;
    for (const TaskCall& call : planner.calls_for(choice, scratch))
      ms +=
          times[call.task].value_or(INFINITY) * (is_blocked(call.task) ? LayoutPlanner::doubt : 1);
    return ms;
  };
  const double chosen = total(planner.choose([&](size_t task) { return times[task]; }));
  const double least = least_of_every_choice(options, total);
  if (chosen > least + 1e-6)
    internal_error(fmt::format("its plan takes {} ms, and the best {} ms", chosen, least));
}

}  // namespace

void tune_at_random(uint64_t seed, Counters& counters, Workload& model, Partition& parts,
                    const PassNames& skipped) {
  tune::Freedom freedom = tune::freedom_for({}, skipped, /*is_model=*/true);
  if (!freedom.blocks.empty()) freedom.blocks = {2, 3, 4};
  const ScratchFolder folder;
  tune::Database database(folder / "tuning.db", tune::Database::Open::OrCreate);

  const LayoutPlanner planner(model, parts, freedom.blocks);
  require_best_plan(planner, model, seed);
  for (size_t place = 0; place < planner.tasks().size(); ++place) {
    const Workload& task = planner.tasks()[place].workload;
    const tune::TaskKey key = tune::key_of(task, freedom.platform);
    // A task keeps its record while the reducer takes the others away.
    Choices choices(mix_text(seed, key.structure));
    if (choices.chance(1, 8)) continue;
    const auto ms = static_cast<double>(choices.between(1, planner.is_conversion(place) ? 3 : 100));
    database.set_default_ms(key, ms);
    if (choices.chance(1, 2)) continue;
    // A Winograd form keeps the reference from judging the whole model, so most tasks stay plain.
    const std::vector<tune::Space> spaces = tune::spaces_of(task, freedom);
    const tune::Space& space = spaces[choices.chance(1, 3) ? choices.below(spaces.size()) : 0];
    std::string trace = to_string(space.draw(freedom.platform, Decider({}, choices.bits())).trace);
    if (choices.chance(1, 10)) trace.resize(choices.below(trace.size() + 1));
    database.add(key,
                 {.form = space.name,
                  .workload = to_string(without_values(space.workload)),
                  .trace = trace,
                  .ms = ms / 2},
                 0, "", {});
  }

  counters.count("tuning/records passed over",
                 std::ssize(apply_records(database, freedom, model, parts)));
  for (const Task& task : parts.tasks) {
    counters.count(task.tuned ? "tuning/tuned tasks" : "tuning/default tasks");
    if (task.is_rewritten) counters.count("tuning/Winograd forms");
    if (task.name.contains(':') && !task.stands_by)
      counters.count(task.name.contains("-to-") ? "tuning/conversions" : "tuning/blocked tasks");
  }
}

}  // namespace tilesmith::fuzz
