#include "cli/cases/check_tuned.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "oracle/check/compilation.h"
#include "oracle/native/runner.h"
#include "tune/store/apply.h"

namespace tilesmith::cli {

void Tuning::operator()(Workload& model, Partition& parts, const PassNames& skipped) const {
  const tune::Database records(database, tune::Database::Open::Existing);
  const tune::Freedom freedom =
      tune::freedom_for(oracle::platform_of(target, options), skipped, is_model);
  *warnings = apply_records(records, freedom, model, parts);
  if (std::ranges::none_of(parts.tasks, [](const Task& task) { return task.tuned.has_value(); }))
    warnings->push_back(database + " has no schedule for it");
}

Verdict Tuning::noted_in(Verdict verdict) const {
  if (!warnings->empty())
    verdict.skipped.push_back(
        {"some tuned schedules", fmt::format("{}", fmt::join(*warnings, "; "))});
  return verdict;
}

Verdict check_tuned(const Case& tile, const Tuning& tuning, const PassNames& skipped) {
  Verdict verdict = check(tile, tuning.options);
  Workload model = tile.workload;
  Partition parts = single_task("the file", model);
  Tuning for_tile = tuning;
  for_tile.is_model = false;
  for_tile(model, parts, skipped);
  const Task& task = parts.tasks[0];
  if (verdict.finding || !task.tuned) return tuning.noted_in(verdict);
  CheckOptions options = tuning.options;
  // A file's own schedule, or its template, may have won.
  options.is_tuned = !tile.trace;
  verdict = check(
      {.target = tile.target, .seed = tile.seed, .workload = task.workload, .trace = task.tuned},
      options);
  verdict.ran("tuned schedule");
  if (verdict.finding) {
    verdict.finding->message.insert(0, "under its tuned schedule, ");
    verdict.finding->step.reset();
    verdict.finding->position = {};
  }
  return tuning.noted_in(verdict);
}

}  // namespace tilesmith::cli
