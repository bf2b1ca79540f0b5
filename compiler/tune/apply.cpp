#include "tune/apply.h"

#include <fmt/ranges.h>

#include "graph/layout_planner.h"
#include "tune/build.h"

namespace tilesmith::tune {
namespace {

/// Under the first of `winners` that replays and can be lowered.
Task with_best(Task task, std::span<const Record> winners, const Target& target,
               std::vector<std::string>& warnings) {
  for (const Record& winner : winners) {
    const Fallible<Revived> revived = revive(winner, task.workload, target);
    const Fallible<Kernel> kernel =
        revived ? kernel_of(revived->schedule) : std::unexpected(revived.error());
    if (kernel)
      return {task.name, revived->workload, revived->schedule.trace(),
              changes_rounding(winner.form)};
    warnings.push_back(passed_over(winner, task.name, kernel.error()));
  }
  return task;
}

/// A record may have other names for the same tensors.
TaskArguments renamed(const TaskArguments& arguments, const Workload& from, const Workload& to) {
  const std::vector<const Tensor*> old_names = interface_of(from);
  const std::vector<const Tensor*> new_names = interface_of(to);
  TaskArguments result;
  for (size_t i = 0; i < old_names.size(); ++i)
    result.emplace(new_names[i]->name.str(), arguments.at(old_names[i]->name.str()));
  return result;
}

}  // namespace

std::vector<std::string> apply_records(const Database& database, const Freedom& freedom,
                                       Workload& model, Partition& parts) {
  std::vector<std::string> warnings;
  if (auto warning = other_targets_warning(database, parts.tasks, freedom.platform))
    warnings.push_back(*std::move(warning));
  const LayoutPlanner planner(model, std::move(parts), freedom.blocks);
  std::vector<std::vector<Record>> winners;
  std::vector<std::optional<double>> times;
  for (const Task& task : planner.tasks()) {
    const TaskKey key = key_of(task.workload, freedom.platform);
    const auto& own = winners.emplace_back(allowed_winners(database, key, freedom));
    times.push_back(own.empty() ? database.default_ms(key) : own[0].ms);
  }

  parts = {.calls =
               planner.calls_for(planner.choose([&](size_t task) { return times[task]; }), model)};
  std::map<size_t, size_t> places;
  for (auto& [task, arguments] : parts.calls) {
    const Task& untuned = planner.tasks()[task];
    const auto [place, is_new] = places.emplace(task, parts.tasks.size());
    if (is_new)
      parts.tasks.push_back(with_best(untuned, winners[task], freedom.platform.target, warnings));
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
