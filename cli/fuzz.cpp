#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <random>

#include "arith/rules.h"
#include "cli/command.h"
#include "cli/fuzz_json.h"
#include "cli/interrupt.h"
#include "cli/job.h"
#include "fuzz/campaign/report.h"
#include "fuzz/process/isolate.h"
#include "fuzz/reduce/minimize.h"
#include "oracle/runner.h"
#include "runtime/thread_pool.h"
#include "schedule/schema.h"
#include "support/error.h"
#include "support/files.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::vector<std::string> targets;
  Duration time = std::chrono::seconds(60);
  std::optional<int64_t> cases;
  int jobs = 1;
  std::optional<uint64_t> seed;
  std::string out = "fuzz-out";
  std::string plant;
  std::string focus;
  std::string runner;
  std::string replay;
  bool list_plants = false;
  bool empty_corpus = false;
  bool first = false;
};

std::vector<const fuzz::FuzzTarget*> chosen_targets(const Arguments& arguments) {
  const auto all = fuzz::fuzz_targets();
  if (arguments.targets.empty() && arguments.plant.empty()) return {all.begin(), all.end()};
  // Planted faults are made for these, whose findings `check --plant` replays.
  if (arguments.targets.empty())
    return {
        &fuzz::find_fuzz_target(fuzz::find_plant(arguments.plant).needs_gpu ? "gpu" : "schedule")};
  std::vector<const fuzz::FuzzTarget*> targets;
  for (const std::string& name : arguments.targets) {
    const fuzz::FuzzTarget* target = &fuzz::find_fuzz_target(name);
    if (std::ranges::count(targets, target) == 0) targets.push_back(target);
  }
  return targets;
}

void check_focus(const std::string& focus, const fuzz::Plant& plant) {
  const RuleSet& rules = plant.arith.rules ? *plant.arith.rules : RuleSet::shipped();
  if (focus.empty() || find_schema(focus) != nullptr || rules.find(focus) != nullptr) return;
  throw InputError(fmt::format("--focus: `{}` is neither a primitive nor a rule", focus));
}

Outcome list_plants(const Console& console) {
  const std::vector<std::string> names = fuzz::plant_names();
  for (const std::string& name : names) console.print(name);
  return {.json = {{"plants", names}}};
}

Outcome replay(const Arguments& arguments, const Console& console) {
  if (arguments.targets.size() > 1) throw InputError("--replay takes at most one target");
  const std::string text = read_file(arguments.replay);
  const fuzz::FuzzTarget& target = arguments.targets.empty()
                                       ? fuzz::target_of(arguments.replay, text)
                                       : fuzz::find_fuzz_target(arguments.targets[0]);
  const auto failure = run_isolated(
      target, text, {.plant = fuzz::find_plant(arguments.plant), .runner = arguments.runner});
  if (!failure) {
    console.print(arguments.replay + ": passes");
    return {.json = {{"findings", Json::List{}}}};
  }
  if (failure->kind == fuzz::invalid_case)
    throw InputError(arguments.replay + ": " + failure->detail);
  console.print(fmt::format("{}: {}, blamed on {}\n{}", arguments.replay, failure->kind,
                            failure->blame, failure->detail));
  return {Exit::Finding, {{"findings", Json::List{failure_json(*failure, arguments.replay)}}}};
}

Outcome run(const Arguments& arguments, const Console& console) {
  if (arguments.list_plants) return list_plants(console);
  // A runner that cannot be reached would otherwise be a finding in every case.
  if (!arguments.runner.empty()) oracle::Runner(arguments.runner).machine({});
  if (!arguments.replay.empty()) return replay(arguments, console);

  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  fuzz::CampaignOptions options{.targets = chosen_targets(arguments),
                                .time = arguments.time,
                                .cases = arguments.cases,
                                .jobs = arguments.jobs,
                                .seed = arguments.seed.value_or(std::random_device()()),
                                .folder = arguments.out,
                                .fuzzer = bin / "tilesmith-fuzzer",
                                .plant = fuzz::find_plant(arguments.plant),
                                .focus = arguments.focus,
                                .runner = arguments.runner,
                                .stop_at_first = arguments.first,
                                .on_progress = Console::note,
                                .interrupted = watch_for_interrupt()};
  if (!arguments.empty_corpus) options.seeds = bin.parent_path() / "corpus";
  check_focus(options.focus, options.plant);

  const fuzz::CampaignResult result = run_campaign(options);
  const fs::path report = options.folder / "report.md";
  Json::Object json = campaign_json(options, result);
  json.emplace_back("report", report.string());
  write_file(report, markdown_report(options, result));
  write_file(options.folder / "report.json", to_string(json) + '\n');
  console.print(
      fmt::format("{}Seed: {}\nReport: {}", summary_of(result), options.seed, report.string()));
  return {result.findings.empty() ? Exit::Ok : Exit::Finding, json};
}

}  // namespace

Command fuzz_command() {
  const auto arguments = std::make_shared<Arguments>();
  arguments->jobs = available_cpus();
  std::string targets;
  for (const fuzz::FuzzTarget* target : fuzz::fuzz_targets()) {
    targets += fmt::format("{}{}", targets.empty() ? "" : ", ", target->name);
  }
  return {
      .usage =
          {.name = "fuzz",
           .summary = "Generate cases, check them, and minimize those that fail",
           .example = "tilesmith fuzz --plant split-division --empty-corpus --first",
           .options =
               {
                   {"TARGET", &arguments->targets, "Any of " + targets + ". Without one, all"},
                   {"--time", &arguments->time, "How long to fuzz"},
                   {.names = "--cases",
                    .to = &arguments->cases,
                    .help = "Stop sooner, after this many cases",
                    .value_name = "N",
                    .minimum = 1},
                   {.names = "--jobs",
                    .to = &arguments->jobs,
                    .help = "How many workers run at once",
                    .value_name = "N",
                    .minimum = 1},
                   {"--seed", &arguments->seed, "Without one, a new one is drawn", "S"},
                   {"--out", &arguments->out, "For findings, corpus and report", "DIR"},
                   {"--first", &arguments->first, "Stop at the first finding"},
                   {"--empty-corpus", &arguments->empty_corpus, "Start from no stored case"},
                   {"--focus", &arguments->focus, "Concentrate on a primitive or a rule", "NAME"},
                   runner_option(arguments->runner),
                   {"--plant", &arguments->plant, "Plant a fault for the fuzzer to find", "NAME"},
                   {"--list-plants", &arguments->list_plants,
                    "Name the faults that can be planted"},
                   {"--replay", &arguments->replay, "Run one stored case instead", "FILE"},
               }},
      .run = [arguments](const Console& console) { return run(*arguments, console); }};
}

}  // namespace tilesmith::cli
