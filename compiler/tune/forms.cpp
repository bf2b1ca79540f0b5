#include "tune/forms.h"

#include <fmt/format.h>

#include <algorithm>

#include "autoschedule/autoschedule.h"
#include "autoschedule/long_sums.h"
#include "driver/compile.h"
#include "graph/winograd/winograd.h"
#include "ir/text/parse.h"

namespace tilesmith::tune {
namespace {

std::optional<Workload> form_named(const Workload& task, std::string_view name) {
  const std::optional<int64_t> tile = winograd_tile_of(name);
  return tile ? with_winograd(task, *tile) : task;
}

Failure refusal_of(const InputError& error) {
  return {Failure::Kind::Refused, "build", error.what()};
}

}  // namespace

Freedom freedom_for(const Platform& platform, const PassNames& skipped, bool is_model) {
  Freedom freedom = {
      .platform = platform, .winograd = !skipped.contains("winograd"), .is_model = is_model};
  const int64_t lanes = model_of(platform.cpu).lanes(Type::F32);
  if (!platform.target.is_gpu() && !skipped.contains("layout-planning"))
    freedom.blocks = {lanes, 4 * lanes};
  return freedom;
}

ChosenForm default_form(const Workload& task, const Freedom& freedom) {
  const bool may_change = freedom.is_model && freedom.winograd && !freedom.platform.target.is_gpu();
  return may_change ? usual_form(task, freedom.platform.cpu) : ChosenForm{task};
}

std::vector<Space> spaces_of(const Workload& task, const Freedom& freedom,
                             const std::optional<Trace>& own) {
  if (own && is_template(*own)) return {{"template", task, own}};
  std::vector<Space> spaces = {{"plain", task}};
  if (own) spaces.insert(spaces.begin(), {"own", task, own});
  for (const int64_t tile : winograd_tiles) {
    if (auto rewritten = freedom.winograd ? with_winograd(task, tile) : std::nullopt)
      spaces.push_back({name_of_form(tile), *std::move(rewritten)});
  }
  return spaces;
}

std::string name_of_form(std::optional<int64_t> winograd_tile) {
  return winograd_tile ? fmt::format("winograd-{}", *winograd_tile) : "plain";
}

std::optional<int64_t> winograd_tile_of(std::string_view form) {
  const auto* tile = std::ranges::find(winograd_tiles, form, name_of_form);
  return tile == winograd_tiles.end() ? std::nullopt : std::optional(*tile);
}

bool changes_rounding(std::string_view form) {
  return winograd_tile_of(form).has_value();
}

bool is_users(std::string_view form) {
  return form == "own" || form == "template";
}

std::vector<Record> allowed_winners(const Database& database, const TaskKey& key,
                                    const Freedom& freedom) {
  std::vector<Record> winners = database.winners(key);
  std::erase_if(winners,
                [&](const Record& r) { return !freedom.winograd && changes_rounding(r.form); });
  return winners;
}

Fallible<Workload> workload_of(const Record& record, const Workload& task) try {
  Workload workload = parse_case(record.workload).workload;
  const std::optional<Workload> form = form_named(task, record.form);
  if (!form || structure_of(*form) != structure_of(workload))
    throw InputError(fmt::format("its workload is not the task's form `{}`", record.form));
  for (size_t i = 0; i < workload.tensors.size(); ++i)
    workload.tensors[i].values = form->tensors[i].values;
  return workload;
} catch (const InputError& error) {
  return std::unexpected(refusal_of(error));
}

Fallible<Revived> revive(const Record& record, const Workload& task, const Target& target) try {
  const Fallible<Workload> form = workload_of(record, task);
  if (!form) return std::unexpected(form.error());
  const Workload& workload = *form;
  const auto module = compile(workload, parse_trace(*workload.arena, record.trace),
                              compile_options(target, native_cpu(), CompileOptions::Goal::Kernel));
  if (!module) return std::unexpected(failure_of(module.error().refusal));
  if (const auto accurate = LongSums(workload).check(module->schedule.indexed());
      !accurate && !is_users(record.form)) {
    return std::unexpected(failure_of(accurate.error()));
  }
  return Revived{workload, module->schedule};
} catch (const InputError& error) {
  return std::unexpected(refusal_of(error));
}

std::string passed_over(const Record& record, const std::string& task, const Failure& failure) {
  return fmt::format("record {} of the task {} no longer replays, and is passed over: {}",
                     record.id, task, failure.message);
}

}  // namespace tilesmith::tune
