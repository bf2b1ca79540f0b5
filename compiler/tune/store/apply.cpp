#include "tune/store/apply.h"

#include <fmt/ranges.h>

#include "graph/layouts/layout_planner.h"

namespace tilesmith::tune {
namespace {

struct Best {
  ChosenForm form;
  std::optional<double> ms;
};

/// Under its first winner that replays and can be lowered.
Best at_its_best(const Task& task, const Database& database, const Freedom& freedom,
                 std::vector<std::string>& warnings) {
  const TaskKey key = key_of(task.workload, freedom.platform);
  for (const Record& winner : allowed_winners(database, key, freedom)) {
    const Fallible<Revived> revived = revive(winner, task.workload, freedom.platform.target);
    if (revived) {
      return {{revived->workload, revived->schedule.trace(), winograd_tile_of(winner.form)},
              winner.ms};
    }
    warnings.push_back(passed_over(winner, task.name, revived.error()));
  }
  return {default_form(task.workload, freedom), database.default_ms(key)};
}

}  // namespace

std::vector<std::string> apply_records(const Database& database, const Freedom& freedom,
                                       Workload& model, Partition& parts) {
  std::vector<std::string> warnings;
  if (auto warning = other_targets_warning(database, parts.tasks, freedom.platform))
    warnings.push_back(*std::move(warning));
  const LayoutPlanner planner(model, std::move(parts), freedom.blocks);
  std::vector<Best> best;
  best.reserve(planner.tasks().size());
  for (const Task& task : planner.tasks())
    best.push_back(at_its_best(task, database, freedom, warnings));

  const Selection::Choice layouts = planner.choose([&](size_t task) { return best[task].ms; });
  parts = with_forms(
      planner.tasks(), planner.calls_for(layouts, model),
      [&](size_t task) { return best[task].form; }, model);
  return warnings;
}

std::optional<std::string> other_targets_warning(const Database& database,
                                                 std::span<const Task> tasks,
                                                 const Platform& platform) {
  std::set<std::string> targets;
  for (const Task& task : tasks) {
    const TaskKey key = key_of(task.workload, platform);
    if (database.trials(key) > 0) continue;
    for (std::string& target : database.other_targets(key)) targets.insert(std::move(target));
  }
  if (targets.empty()) return std::nullopt;
  return fmt::format("{} has records for {}, which are not used for {}", database.path(),
                     fmt::join(targets, " and "), target_name(platform));
}

}  // namespace tilesmith::tune
