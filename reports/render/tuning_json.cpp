#include "reports/render/tuning_json.h"

#include <fmt/core.h>
#include "support/files/reading.h"

namespace tilesmith::reports {
namespace {

constexpr int tuning_report_format = 1;

std::optional<double> time_from(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.number());
}

tune::Failure failure_from(const std::string& text) {
  if (auto failure = tune::parse_failure(text)) return *std::move(failure);
  throw InputError("a failure is of no known kind");
}

}  // namespace

Json::List to_json(std::span<const tune::FailureGroup> failures) {
  Json::List groups;
  for (const auto& [first, count, tasks, files] : failures) {
    groups.emplace_back(Json::Object{{"kind", to_string(first.kind)},
                                     {"phase", first.phase},
                                     {"message", first.message},
                                     {"count", count},
                                     {"tasks", tasks},
                                     {"files", files}});
  }
  return groups;
}

Json::Object to_json(const tune::Status& status) {
  Json::List tasks;
  for (const tune::TaskStatus& task : status.tasks) {
    if (task.weight == 0 && !task.best_ms) continue;
    tasks.emplace_back(Json::Object{{"name", task.name},
                                    {"flop", task.flop},
                                    {"weight", task.weight},
                                    {"default_ms", task.default_ms},
                                    {"best_ms", task.best_ms},
                                    {"form", task.form},
                                    {"trials", task.trials},
                                    {"failures", task.failures}});
  }
  Json::List layouts;
  for (const auto& [task, block, measured] : status.layouts)
    layouts.emplace_back(Json::Object{{"task", task}, {"block", block}, {"measured", measured}});
  Json::List curve;
  for (const auto& [seconds, ms] : status.curve) curve.emplace_back(Json::List{seconds, ms});
  return {{"format", tuning_report_format},
          {"target", status.target},
          {"machine", status.machine},
          {"trials", status.spent.trials},
          {"seconds", status.spent.seconds},
          {"default_ms", status.default_ms},
          {"best_ms", status.best_ms},
          {"tasks", tasks},
          {"layouts", layouts},
          {"curve", curve},
          {"failures", to_json(status.failures)},
          {"warnings", status.warnings},
          {"stopped", status.stopped ? Json(to_string(*status.stopped)) : Json()}};
}

tune::Status status_from(const Json& json) {
  if (const int64_t format = json["format"].integer(); format != tuning_report_format) {
    throw InputError(fmt::format("this version reads reports of format {}, and this one has {}",
                                 tuning_report_format, format));
  }
  tune::Status status = {.target = json["target"].text(),
                         .machine = json["machine"].text(),
                         .default_ms = time_from(json["default_ms"]),
                         .best_ms = time_from(json["best_ms"]),
                         .warnings = json["warnings"].texts()};
  status.spent.trials = json["trials"].integer();
  status.spent.seconds = json["seconds"].number();
  for (const Json& task : json["tasks"].list()) {
    status.tasks.push_back({.name = task["name"].text(),
                            .flop = task["flop"].number(),
                            .weight = task["weight"].integer(),
                            .default_ms = time_from(task["default_ms"]),
                            .best_ms = time_from(task["best_ms"]),
                            .form = task["form"].text(),
                            .trials = task["trials"].integer(),
                            .failures = task["failures"].integer()});
  }
  for (const Json& layout : json["layouts"].list())
    status.layouts.push_back(
        {layout["task"].text(), layout["block"].integer(), layout["measured"].integer()});
  for (const Json& point : json["curve"].list()) {
    if (point.list().size() != 2) throw InputError("a point of `curve` is no pair");
    status.curve.push_back({point.list()[0].number(), point.list()[1].number()});
  }
  for (const Json& group : json["failures"].list()) {
    status.failures.push_back(
        {failure_from(fmt::format("{} in {}: {}", group["kind"].text(), group["phase"].text(),
                                  group["message"].text())),
         group["count"].integer(), group["tasks"].texts(), group["files"].texts()});
  }
  if (!json["stopped"].is_null()) status.stopped = failure_from(json["stopped"].text());
  return status;
}

bool is_tuning_report(const std::filesystem::path& file) try {
  status_from(parse_json(read_source(file).text));
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace tilesmith::reports
