#include "reports/render/tuning.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "reports/render/html.h"
#include "support/text/encoding.h"

namespace tilesmith::reports {
namespace {

std::string figure(std::optional<double> value) {
  if (!value) return "-";
  return *value >= 1000 ? fmt::format("{:.0f}", *value) : fmt::format("{:#.4g}", *value);
}

std::string with_prefix(double count) {
  size_t power = 0;
  for (; count >= 999.5 && power < 5; ++power) count /= 1000;
  return fmt::format("{:.3g} {}", count, " kMGTP"[power]);
}

}  // namespace

Table task_table(const tune::Status& status) {
  std::vector<tune::TaskStatus> tasks = status.tasks;
  std::erase_if(tasks,
                [](const tune::TaskStatus& task) { return task.weight == 0 && task.trials == 0; });
  std::ranges::stable_sort(tasks, std::greater(), [](const tune::TaskStatus& task) {
    return static_cast<double>(task.weight) * task.best_ms.value_or(0);
  });
  Table rows = {
      {"task", "FLOP", "weight", "GFLOP/s", "default ms", "best ms", "form", "trials", "failures"}};
  for (const tune::TaskStatus& task : tasks) {
    rows.push_back({printable(task.name), with_prefix(task.flop), std::to_string(task.weight),
                    figure(task.gflops()), figure(task.default_ms), figure(task.best_ms), task.form,
                    std::to_string(task.trials), std::to_string(task.failures)});
  }
  return rows;
}

std::string summary_of(const tune::Status& status) {
  const std::string spent =
      fmt::format("{} trials in {:.0f} s", status.spent.trials, status.spent.seconds);
  if (!status.best_ms) return spent + ". Some tasks have no time yet";
  return fmt::format("{}. Estimate from end to end: {} ms, and {} ms untuned", spent,
                     figure(status.best_ms), figure(status.default_ms));
}

std::string heading_of(const tune::FailureGroup& group) {
  return fmt::format("{} in {}, {} time{}, in {}", to_string(group.first.kind), group.first.phase,
                     group.count, group.count == 1 ? "" : "s",
                     printable(fmt::format("{}", fmt::join(group.tasks, ", "))));
}

std::string tuning_page(const std::string& title, const tune::Status& status) {
  Page page("Tuning " + title);
  page.paragraph(
      fmt::format("For {}, on {}. {}.", status.target, status.machine, summary_of(status)));
  if (status.stopped) page.verbatim(status.stopped->message);
  for (const std::string& warning : status.warnings) page.paragraph("Warning: " + warning);
  if (!status.curve.empty()) {
    page.heading("Estimated latency");
    StepChart chart = {.x_label = "seconds of tuning", .y_label = "Milliseconds"};
    for (const auto& [seconds, ms] : status.curve) chart.points.push_back({seconds, ms});
    chart.points.push_back({status.spent.seconds, status.curve.back().ms});
    page.charts({&chart, 1});
  }
  page.heading("Tasks");
  page.table(task_table(status));

  page.heading("Failures");
  if (status.failures.empty()) page.paragraph("None.");
  for (const tune::FailureGroup& group : status.failures) {
    page.paragraph(heading_of(group));
    page.verbatim(group.first.message);
    for (const std::filesystem::path file : group.files)
      page.link("findings/" + file.filename().string());
  }

  if (status.layouts.empty()) return page.html();
  page.heading("Layouts");
  Table layouts = {{"call of", "layouts measured", "channels a block"}};
  for (const auto& [task, block, measured] : status.layouts)
    layouts.push_back(
        {printable(task), std::to_string(measured), block == 0 ? "plain" : std::to_string(block)});
  page.table(layouts);
  return page.html();
}

}  // namespace tilesmith::reports
