// tilesmith tune: searches for fast schedules, and keeps them in a database.

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/job/job.h"
#include "cli/job/precision.h"
#include "oracle/check/tuning_judge.h"
#include "oracle/native/runner.h"
#include "reports/render/html.h"
#include "reports/render/tuning.h"
#include "reports/render/tuning_json.h"
#include "support/files/writing.h"
#include "support/seconds.h"
#include "support/text/encoding.h"
#include "tune/dry_run.h"
#include "tune/tuner.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

constexpr double usual_seconds = 600;
constexpr int64_t usual_dry_candidates = 50;

struct TuneArguments {
  JobArguments job;
  std::string time;
  std::optional<int64_t> trials;
  std::optional<uint64_t> seed;
  Duration timeout = std::chrono::minutes(10);
  std::string out = "tune-out";
  bool dry_run = false;
};

/// Alike for two commands that do the same work, wherever their files are.
std::string run_name(const Job& job, const tune::TuneOptions& options) {
  uint64_t tasks = 0;
  for (const Task& task : job.parts.tasks) {
    tasks = mix_text(tasks, tune::structure_of(task.workload));
  }
  return fmt::format("{:016x} for {}, {} s, {} trials, seed {}", tasks,
                     target_name(options.freedom.platform), options.seconds.value_or(0),
                     options.trials.value_or(0), options.seed);
}

tune::TuneOptions options_for(const Job& job, const TuneArguments& arguments) {
  const auto& skipped = arguments.job.skipped_passes;
  tune::TuneOptions options = {
      .freedom = tune::freedom_for({job.target, job.cpu, job.sizes},
                                   {skipped.begin(), skipped.end()}, /*is_model=*/!job.tile),
      .own_schedule = job.tile ? job.tile->trace : std::nullopt,
      .trials = arguments.trials,
      .default_limit_seconds = in_seconds(arguments.timeout),
      .seed = arguments.seed.value_or(0),
      .findings = fs::path(arguments.out) / "findings"};
  if (!arguments.time.empty()) options.seconds = in_seconds(parse_duration(arguments.time));
  if (!options.seconds && !options.trials) options.seconds = usual_seconds;
  options.run = run_name(job, options);
  return options;
}

/// Each group with its whole message and its files.
std::string describe(std::span<const tune::FailureGroup> failures) {
  std::string text;
  for (const tune::FailureGroup& group : failures) {
    text += fmt::format("\n{}:\n  {}\n", reports::heading_of(group), group.first.message);
    for (const std::string& file : group.files) text += fmt::format("  {}\n", file);
  }
  return text;
}

Exit exit_for(std::span<const tune::FailureGroup> failures) {
  return std::ranges::any_of(failures, &tune::Failure::is_fault, &tune::FailureGroup::first)
             ? Exit::Finding
             : Exit::Ok;
}

Outcome dry_run(const Job& job, const TuneArguments& arguments, const Console& console) {
  tune::TuneOptions options = options_for(job, arguments);
  options.trials = arguments.trials.value_or(usual_dry_candidates);
  tune::FailureLog failures(options.findings);
  size_t done = 0;
  const auto tasks = tune::dry_run(job.parts.tasks, options, failures, [&](const tune::DryTask&) {
    Console::status("built task", done++, job.parts.tasks.size());
  });

  reports::Table rows = {{"task", "candidates", "valid"}};
  Json::array_t listed;
  tune::DryTask all;
  for (const auto& [name, drawn, valid] : tasks) {
    rows.push_back({printable(name), std::to_string(drawn), std::to_string(valid)});
    listed.emplace_back(Json::object_t{{"name", name},
                                       {"default_ms", {}},
                                       {"best_ms", {}},
                                       {"trials", 0},
                                       {"candidates", drawn},
                                       {"valid", valid}});
    all.drawn += drawn;
    all.valid += valid;
  }
  console.print(
      fmt::format("{}{}\n{} of {} candidates are valid for {}. Nothing was measured or stored",
                  reports::as_text(rows), describe(failures.groups()), all.valid, all.drawn,
                  to_string(job.target)));
  return {exit_for(failures.groups()),
          {{"tasks", listed},
           {"candidates", all.drawn},
           {"valid", all.valid},
           {"failures", reports::to_json(failures.groups())}}};
}

remote::MachineInfo connect(tune::Measurer& measurer, const Target& target) try {
  return measurer.connect();
} catch (const remote::MachineryFailure& failure) {
  if (!target.is_gpu()) throw;
  throw MissingDependency(
      fmt::format("{}\n  hint: --runner tunes on another machine, and --dry-run builds candidates "
                  "with no device",
                  failure.what()));
}

Outcome report(const tune::Status& status, const std::string& file, const std::string& run,
               const fs::path& folder, const Console& console) {
  const std::string page = folder / "report.html";
  Json::object_t json = reports::to_json(status);
  json["file"] = file;
  json["run"] = run;
  json["report"] = page;
  Writes writes;
  writes.put(page, reports::tuning_page(file, status), reports::is_own_page);
  writes.put(folder / "report.json", print_json(json) + '\n', reports::is_tuning_report);
  writes.commit();
  for (const std::string& warning : status.warnings) Console::note("warning: " + warning);
  if (const auto& stop = status.stopped) {
    const std::string message = fmt::format("{}\n  The report is {}", stop->message, page);
    if (stop->kind == tune::Failure::Kind::Refused) throw InputError(message);
    if (!stop->is_fault()) throw MissingDependency(message);
    Console::note("error: " + message);
    json["error"] = message;
  }
  console.print(fmt::format("{}{}\n{}\nReport: {}", reports::as_text(reports::task_table(status)),
                            describe(status.failures), reports::summary_of(status), page));
  return {exit_for(status.failures), json};
}

Outcome measure(const Job& job, const TuneArguments& arguments, const Console& console) {
  tune::TuneOptions options = options_for(job, arguments);
  if (job.worker) {
    job.worker->stop();
  } else {
    require_cpu(job.cpu);
  }
  tune::Measurer measurer({arguments.job.runner, {job.target.kind, job.threads}});
  options.judge_for = oracle::reference_judges(
      oracle::latitude_of(job.target, connect(measurer, job.target)), job.sizes);
  tune::Database database(arguments.job.database, tune::Database::Open::OrCreate);
  if (const tune::Spent before = database.spent_by(options.run); before.trials > 0)
    Console::note(
        fmt::format("Resuming after {} trials and {:.0f} s", before.trials, before.seconds));

  const auto conclude = [&](const tune::Status& status) {
    return report(status, job.source.name, options.run, arguments.out, console);
  };
  std::mutex mutex;
  tune::Status latest;
  // Each trial is in the database at once, so there is no need to wait for the one under way.
  const auto conclude_early = [&] {
    const std::scoped_lock lock(mutex);
    Outcome outcome = conclude(latest);
    Console::note("Interrupted. The same command resumes this run");
    return outcome;
  };
  std::optional<OnInterrupt> on_interrupt;
  options.on_progress = [&](const tune::Status& status) {
    Console::status(reports::summary_of(status) + '\n' +
                    reports::as_text(reports::task_table(status)));
    {
      const std::scoped_lock lock(mutex);
      latest = status;
    }
    if (!on_interrupt) on_interrupt.emplace(conclude_early);
  };
  const tune::Status status =
      tune::tune(job.model.workload, job.parts, options, database, measurer);
  on_interrupt.reset();
  return conclude(status);
}

Outcome run_tune(const TuneArguments& arguments, const Console& console) {
  if (arguments.job.database.empty() && !arguments.dry_run)
    throw InputError("--db is required: it names the file that keeps the results");
  if (!arguments.time.empty()) parse_duration(arguments.time);
  const fs::path out = arguments.out;
  require_writable_folder(out / "findings");
  if (!arguments.dry_run) {
    const std::array inputs = {arguments.job.file, arguments.job.database};
    require_writable(out / "report.html", reports::is_own_page, inputs);
    require_writable(out / "report.json", reports::is_tuning_report, inputs);
    tune::require_database_or_nothing(arguments.job.database);
  }
  JobArguments untuned = arguments.job;
  untuned.database.clear();
  // The tuner starts from the plain tasks, and makes their forms itself.
  untuned.skipped_passes.emplace_back("winograd");
  Job job = load_job(untuned);
  // Tasks are measured on generated values, so a model's weights can go.
  job.model.workload = without_values(std::move(job.model.workload));
  if (arguments.dry_run) return dry_run(job, arguments, console);
  Outcome outcome = measure(job, arguments, console);
  if (outcome.exit == Exit::Ok) report_precision(arguments.job, console, outcome);
  return outcome;
}

}  // namespace

Command tune_command() {
  const auto arguments = std::make_shared<TuneArguments>();
  return {.usage = {.name = "tune",
                    .summary =
                        "Search for fast schedules, check them, and keep them in the database --db",
                    .example = "tilesmith tune model.onnx --db model.db --time 10m",
                    .options = job_options(
                        arguments->job,
                        {{"--time", &arguments->time,
                          "How long to tune. Without this or --trials, 10m", "DURATION"},
                         {.names = "--trials",
                          .to = &arguments->trials,
                          .help = "Stop after this many candidates. In a dry run, for each task",
                          .value_name = "N"},
                         {"--seed", &arguments->seed, "Without one, 0", "S"},
                         {"--out", &arguments->out, "For the report and the findings", "DIR"},
                         {"--dry-run", &arguments->dry_run, "Only draw and build candidates"},
                         {"--timeout", &arguments->timeout, "For one run of a default schedule"},
                         threads_option(arguments->job),
                         cpu_option(arguments->job),
                         runner_option(arguments->job.runner)})},
          .run = [arguments](const Console& console) { return run_tune(*arguments, console); }};
}

}  // namespace tilesmith::cli
