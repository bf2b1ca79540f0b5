#include "reports/render/tuning_json.h"

#include <fmt/core.h>

#include "support/files/reading.h"

namespace tilesmith::tune {
TILESMITH_JSON_MEMBERS(TaskStatus, name, flop, weight, default_ms, best_ms, form, trials, failures)
TILESMITH_JSON_MEMBERS(LayoutStatus, task, block, measured)
}  // namespace tilesmith::tune

namespace tilesmith::reports {
namespace {

constexpr int tuning_report_format = 1;

tune::Failure failure_from(const std::string& text) {
  if (auto failure = tune::parse_failure(text)) return *std::move(failure);
  throw InputError("a failure is of no known kind");
}

}  // namespace

Json::array_t to_json(std::span<const tune::FailureGroup> failures) {
  Json::array_t groups;
  for (const auto& [first, count, tasks, files] : failures) {
    groups.emplace_back(Json::object_t{{"kind", to_string(first.kind)},
                                       {"phase", first.phase},
                                       {"message", first.message},
                                       {"count", count},
                                       {"tasks", tasks},
                                       {"files", files}});
  }
  return groups;
}

Json::object_t to_json(const tune::Status& status) {
  std::vector<tune::TaskStatus> tasks = status.tasks;
  std::erase_if(tasks, [](const auto& task) { return task.weight == 0 && !task.best_ms; });
  Json::array_t curve;
  for (const auto& [seconds, ms] : status.curve) curve.emplace_back(Json::array_t{seconds, ms});
  return {{"format", tuning_report_format},
          {"target", status.target},
          {"machine", status.machine},
          {"trials", status.spent.trials},
          {"seconds", status.spent.seconds},
          {"default_ms", status.default_ms},
          {"best_ms", status.best_ms},
          {"tasks", tasks},
          {"layouts", status.layouts},
          {"curve", curve},
          {"failures", to_json(status.failures)},
          {"warnings", status.warnings},
          {"stopped", status.stopped ? Json(to_string(*status.stopped)) : Json()}};
}

tune::Status status_from(const Json& json) {
  if (const int64_t format = json.at("format").get<int64_t>(); format != tuning_report_format) {
    throw InputError(fmt::format("this version reads reports of format {}, and this one has {}",
                                 tuning_report_format, format));
  }
  tune::Status status = {.target = json.at("target"),
                         .machine = json.at("machine"),
                         .default_ms = json.at("default_ms").get<std::optional<double>>(),
                         .best_ms = json.at("best_ms").get<std::optional<double>>(),
                         .warnings = json.at("warnings")};
  status.spent.trials = json.at("trials").get<int64_t>();
  status.spent.seconds = json.at("seconds").get<double>();
  json.at("tasks").get_to(status.tasks);
  json.at("layouts").get_to(status.layouts);
  for (const Json& point : json.at("curve")) {
    status.curve.push_back({point.at(0), point.at(1)});
  }
  for (const Json& group : json.at("failures")) {
    status.failures.push_back(
        {failure_from(fmt::format("{} in {}: {}", group.at("kind").get<std::string>(),
                                  group.at("phase").get<std::string>(),
                                  group.at("message").get<std::string>())),
         group.at("count").get<int64_t>(), group.at("tasks").get<std::vector<std::string>>(),
         group.at("files").get<std::vector<std::string>>()});
  }
  if (!json.at("stopped").is_null())
    status.stopped = failure_from(json.at("stopped").get<std::string>());
  return status;
}

bool is_tuning_report(const std::filesystem::path& file) try {
  status_from(parse_json(read_source(file).text));
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace tilesmith::reports
