#include "tune/apply.h"

#include <fmt/ranges.h>

#include "graph/layout_planner.h"
#include "tune/build.h"

namespace tilesmith::tune {
namespace {

/// Under its first winner that replays and can be lowered, and the time that it then takes.
std::pair<Task, std::optional<double>> at_its_best(const Task& task, const Database& database,
                                                   const Freedom& freedom,
                                                   std::vector<std::string>& warnings) {
  const TaskKey key = key_of(task.workload, freedom.platform);
  for (const Record& winner : allowed_winners(database, key, freedom)) {
    const Fallible<Revived> revived = revive(winner, task.workload, freedom.platform.target);
    const Fallible<Kernel> kernel =
        revived ? kernel_of(revived->schedule) : std::unexpected(revived.error());
    if (kernel)
      return {
          {task.name, revived->workload, revived->schedule.trace(), changes_rounding(winner.form)},
          winner.ms};
    warnings.push_back(passed_over(winner, task.name, kernel.error()));
  }
  return {task, database.default_ms(key)};
}

}  // namespace

std::vector<std::string> apply_records(const Database& database, const Freedom& freedom,
                                       Workload& model, Partition& parts) {
  std::vector<std::string> warnings;
  if (auto warning = other_targets_warning(database, parts.tasks, freedom.platform))
    warnings.push_back(*std::move(warning));
  const LayoutPlanner planner(model, std::move(parts), freedom.blocks);
  std::vector<std::pair<Task, std::optional<double>>> best;
  best.reserve(planner.tasks().size());
  for (const Task& task : planner.tasks())
    best.push_back(at_its_best(task, database, freedom, warnings));

  parts = {.calls = planner.calls_for(
               planner.choose([&](size_t task) { return best[task].second; }), model)};
  std::map<size_t, size_t> places;
  for (auto& [task, arguments] : parts.calls) {
    const Task& untuned = planner.tasks()[task];
    const auto [place, is_new] = places.emplace(task, parts.tasks.size());
    if (is_new) parts.tasks.push_back(best[task].first);
    task = place->second;
    arguments = renamed(arguments, untuned.workload, parts.tasks[task].workload);
  }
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
