#include "tune/forms.h"

#include <fmt/format.h>

#include "graph/winograd.h"
#include "ir/parse.h"
#include "schedule/default_schedule.h"

namespace tilesmith::tune {
namespace {

std::string winograd_name(int64_t tile) {
  return fmt::format("winograd-{}", tile);
}

std::optional<Workload> form_named(const Workload& task, const std::string& name) {
  for (const int64_t tile : winograd_tiles) {
    if (name == winograd_name(tile)) return with_winograd(task, tile);
  }
  return task;
}

}  // namespace

Freedom freedom_for(const Platform& platform, const PassNames& skipped) {
  Freedom freedom = {.platform = platform, .winograd = !skipped.contains("winograd")};
  const int64_t lanes = model_of(platform.cpu).lanes(Type::F32);
  if (!platform.target.is_gpu() && !skipped.contains("layout-planning"))
    freedom.blocks = {lanes, 4 * lanes};
  return freedom;
}

std::vector<Space> spaces_of(const Workload& task, const Freedom& freedom,
                             const std::optional<Trace>& own) {
  if (own && is_template(*own)) return {{"template", task, own}};
  std::vector<Space> spaces = {{"plain", task}};
  if (own) spaces.insert(spaces.begin(), {"own", task, own});
  for (const int64_t tile : winograd_tiles) {
    if (auto rewritten = freedom.winograd ? with_winograd(task, tile) : std::nullopt)
      spaces.push_back({winograd_name(tile), *std::move(rewritten)});
  }
  return spaces;
}

bool changes_rounding(std::string_view form) {
  return form.starts_with("winograd");
}

std::vector<Record> allowed_winners(const Database& database, const TaskKey& key,
                                    const Freedom& freedom) {
  std::vector<Record> winners = database.winners(key);
  std::erase_if(winners,
                [&](const Record& r) { return !freedom.winograd && changes_rounding(r.form); });
  return winners;
}

Fallible<Revived> revive(const Record& record, const Workload& task, const Target& target) try {
  Workload workload = parse_case(record.workload).workload;
  const std::optional<Workload> form = form_named(task, record.form);
  if (!form || structure_of(*form) != structure_of(workload))
    throw InputError(fmt::format("its workload is not the task's form `{}`", record.form));
  for (size_t i = 0; i < workload.tensors.size(); ++i)
    workload.tensors[i].values = form->tensors[i].values;
  const auto schedule =
      replay(workload, parse_trace(*workload.arena, record.trace), {.target = target});
  if (!schedule) return std::unexpected(failure_of(schedule.error().refusal));
  return Revived{std::move(workload), *schedule};
} catch (const InputError& error) {
  return std::unexpected(Failure{Failure::Kind::Refused, "build", error.what()});
}

std::string passed_over(const Record& record, const std::string& task, const Failure& failure) {
  return fmt::format("record {} of the task {} no longer replays, and is passed over: {}",
                     record.id, task, failure.message);
}

}  // namespace tilesmith::tune
