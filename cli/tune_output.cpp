#include "cli/tune_output.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <sstream>
#include <utility>

#include "cli/command.h"
#include "reports/tuning.h"

namespace tilesmith::cli {
namespace {

Json or_null(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

}  // namespace

void LiveTable::show(const tune::Status& status) {
  using namespace std::chrono_literals;
  winsize window = {};
  const bool is_terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 3;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < (is_terminal ? 250ms : 5s)) return;
  last_ = now;
  if (!is_terminal) return Console::note(reports::summary_of(status));

  // A line that wraps or scrolls away could not be erased.
  erase();
  std::istringstream lines(reports::summary_of(status) + '\n' +
                           reports::as_text(reports::task_table(status)));
  std::string text;
  for (std::string line; lines_ + 1 < window.ws_row && std::getline(lines, line); ++lines_)
    text += line.substr(0, window.ws_col) + '\n';
  Console::note(text);
}

void LiveTable::erase() {
  if (lines_ > 0)
    std::fputs(fmt::format("\x1b[{}F\x1b[J", std::exchange(lines_, 0)).c_str(), stderr);
}

std::string describe(std::span<const tune::FailureGroup> failures) {
  std::string text;
  for (const tune::FailureGroup& group : failures) {
    text += fmt::format("\n{}:\n  {}\n", reports::heading_of(group), group.first.message);
    for (const std::string& file : group.files) text += fmt::format("  {}\n", file);
  }
  return text;
}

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
                                    {"default_ms", or_null(task.default_ms)},
                                    {"best_ms", or_null(task.best_ms)},
                                    {"form", task.form},
                                    {"trials", task.trials},
                                    {"failures", task.failures}});
  }
  Json::List layouts;
  for (const auto& [task, block, measured] : status.layouts)
    layouts.emplace_back(Json::Object{{"task", task}, {"block", block}, {"measured", measured}});
  Json::List curve;
  for (const auto& [seconds, ms] : status.curve) curve.emplace_back(Json::List{seconds, ms});
  return {{"target", status.target},
          {"machine", status.machine},
          {"trials", status.spent.trials},
          {"seconds", status.spent.seconds},
          {"default_ms", or_null(status.default_ms)},
          {"best_ms", or_null(status.best_ms)},
          {"tasks", tasks},
          {"layouts", layouts},
          {"curve", curve},
          {"failures", to_json(status.failures)},
          {"warnings", status.warnings}};
}

}  // namespace tilesmith::cli
