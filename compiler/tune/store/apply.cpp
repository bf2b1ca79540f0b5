#include "tune/store/apply.h"

#include <fmt/ranges.h>

#include "graph/layouts/layout_planner.h"

namespace tilesmith::tune {
namespace {

struct Best {
  Task task;
  std::optional<double> ms;
  std::string form = {};
};

/// Under its first winner that replays and can be lowered.
Best at_its_best(const Task& task, const Database& database, const Freedom& freedom,
                 std::vector<std::string>& warnings) {
  const TaskKey key = key_of(task.workload, freedom.platform);
  for (const Record& winner : allowed_winners(database, key, freedom)) {
    const Fallible<Revived> revived = revive(winner, task.workload, freedom.platform.target);
    if (revived)
      return {
          {task.name, revived->workload, revived->schedule.trace(), changes_rounding(winner.form)},
          winner.ms,
          winner.form};
    warnings.push_back(passed_over(winner, task.name, revived.error()));
  }
  return {task, database.default_ms(key)};
}

/// A rewritten task is followed by its guard and its plain form, which stand by.
void add_task(const Best& best, const Task& plain, Partition& parts) {
  parts.tasks.push_back(best.task);
  if (!best.task.is_rewritten) return;
  parts.tasks.push_back({.name = plain.name + ":guard",
                         .workload = guard_of(plain.workload, best.form),
                         .stands_by = true});
  parts.tasks.push_back(
      {.name = plain.name + ":plain", .workload = plain.workload, .stands_by = true});
}

/// For a rewritten task that is three calls, of which the guard's lets one of the other two run.
void add_call(size_t task, const Task& plain, const TaskArguments& arguments, Workload& model,
              Partition& parts) {
  TaskCall tuned = {task, renamed(arguments, plain.workload, parts.tasks[task].workload)};
  if (!parts.tasks[task].is_rewritten) return parts.calls.push_back(std::move(tuned));

  const TensorName flag = model.arena->tensor(fmt::format("spoils.{}", parts.calls.size()));
  model.tensors.push_back({.name = flag, .role = Role::Let, .type = Type::Bool});
  TaskCall guard = {.task = task + 1};
  for (const Tensor* tensor : interface_of(parts.tasks[guard.task].workload)) {
    const std::string& name = tensor->name.str();
    guard.arguments.emplace(name, tensor->role == Role::Output ? flag : arguments.at(name));
  }
  tuned.only_if = {flag, false};
  parts.calls.insert(parts.calls.end(), {guard, tuned, {task + 2, arguments, {{flag, true}}}});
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

  parts = {};
  std::map<size_t, size_t> places;
  for (const TaskCall& call :
       planner.calls_for(planner.choose([&](size_t task) { return best[task].ms; }), model)) {
    const Task& plain = planner.tasks()[call.task];
    const auto [place, is_new] = places.emplace(call.task, parts.tasks.size());
    if (is_new) add_task(best[call.task], plain, parts);
    add_call(place->second, plain, call.arguments, model, parts);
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
