// tilesmith fuzz: runs a campaign.
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "arith/rules/rules.h"
#include "cli/cases/findings.h"
#include "cli/command.h"
#include "cli/commands/report.h"
#include "cli/interrupt.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/plants/catalog.h"
#include "fuzz/reading/second_reading.h"
#include "reports/render/campaign.h"
#include "schedule/schema.h"
#include "support/error.h"
#include "support/files/installation.h"
#include "support/text/spelling.h"

namespace tilesmith::cli {
namespace {

struct FuzzArguments {
  std::vector<std::string> targets;
  Duration time = std::chrono::seconds(60);
  std::optional<int64_t> cases;
  int jobs = 1;
  std::optional<uint64_t> seed;
  std::string out = "fuzz-out";
  std::string focus;
  ContextArguments with;
  bool list_plants = false;
  bool empty_corpus = false;
  bool first = false;
};

std::vector<const fuzz::FuzzTarget*> chosen_targets(const FuzzArguments& arguments,
                                                    const fuzz::Context& context) {
  std::vector<std::string> names = arguments.targets;
  if (names.empty() && !context.adapter) {
    for (const fuzz::PlantedFault* fault : fuzz::planted_faults_named(arguments.with.plant))
      names.emplace_back(fault->target());
  }
  std::vector<const fuzz::FuzzTarget*> targets;
  if (names.empty()) {
    // Nothing is installed that was not asked for.
    targets = targets_for(context);
    if (!fuzz::has_second_reading())
      std::erase_if(targets, std::mem_fn(&fuzz::FuzzTarget::needs_second_reading));
  }
  for (const std::string& name : names) {
    const fuzz::FuzzTarget* target = &counterpart(fuzz::find_fuzz_target(name), context);
    if (!target->request.empty() && !context.adapter)
      throw InputError(fmt::format("`{}` tests another compiler. Name that with --against", name));
    if (std::ranges::count(targets, target) == 0) targets.push_back(target);
  }
  return targets;
}

void check_focus(const std::string& focus, const fuzz::Plant& plant) {
  if (focus.empty() || find_schema(focus) != nullptr || plant.rules().find(focus) != nullptr)
    return;
  std::vector<std::string_view> known;
  for (const Schema* schema : schemas()) known.push_back(schema->name);
  for (const auto& rule : plant.rules().rules()) known.push_back(rule.name);
  throw InputError(fmt::format("--focus: `{}` is neither a primitive nor a rule{}", focus,
                               on_a_hint_line(did_you_mean(focus, known))));
}

Outcome list_plants(const Console& console) {
  Json::array_t names;
  Json::array_t details;
  for (const fuzz::PlantedFault& fault : fuzz::planted_faults()) {
    console.print(fault.name);
    names.emplace_back(fault.name);
    details.emplace_back(to_json(fault));
  }
  return {.json = {{"plants", names}, {"details", details}}};
}

Outcome run_fuzz(const FuzzArguments& arguments, const Console& console) {
  if (arguments.list_plants) return list_plants(console);
  require_campaign_folder(arguments.out);
  const fuzz::Context context = arguments.with.context();
  std::atomic<bool> interrupted = false;
  fuzz::CampaignOptions options{
      .targets = chosen_targets(arguments, context),
      .time = arguments.time,
      .cases = arguments.cases,
      .jobs = arguments.jobs,
      .seed = arguments.seed,
      .folder = arguments.out,
      .fuzzer = companion_program("tilesmith-fuzzer"),
      .context = context,
      .focus = arguments.focus,
      .stop_at_first = arguments.first,
      .on_start = [&] { remove_pages(arguments.out); },
      .on_news = Console::note,
      .on_status =
          [](const fuzz::CampaignResult& now, size_t waiting) {
            Console::status(reports::status_of(now) +
                            (waiting == 0 ? "" : fmt::format(", {} to reduce", waiting)));
          },
      .interrupted = [&] { return interrupted.load(); }};
  if (!arguments.empty_corpus) options.seeds = data_folder("corpus");
  check_focus(options.focus, context.plant);

  for (const fuzz::FuzzTarget* target : options.targets) prepare(*target, options.context);
  const OnInterrupt on_interrupt([&] {
    interrupted = true;
    return std::nullopt;
  });
  run_campaign(options);
  const fuzz::CampaignResult result = render_campaign(options.folder);
  const std::string report = options.folder / "report.html";
  console.print(
      fmt::format("{}Seed: {}\nReport: {}", reports::summary_of(result), result.seed, report));
  if (result.state != fuzz::CampaignResult::State::Finished)
    Console::note("Interrupted. The same command resumes this campaign");
  Json::object_t json = to_json(result);
  json.emplace_back("report", report);
  return {result.findings.empty() ? Exit::Ok : Exit::Finding, json};
}

}  // namespace

Command fuzz_command() {
  const auto arguments = std::make_shared<FuzzArguments>();
  arguments->jobs = available_cpus();
  std::vector<std::string> targets;
  for (const fuzz::FuzzTarget* target : fuzz::fuzz_targets()) targets.emplace_back(target->name);
  return {
      .usage = {.name = "fuzz",
                .summary = "Generate cases, check them, and minimize those that fail",
                .example = "tilesmith fuzz --plant split-division --empty-corpus --first",
                .options = arguments->with.after({
                    {.names = "TARGET",
                     .to = &arguments->targets,
                     .help = fmt::format("Any of {}. Without one, all", fmt::join(targets, ", ")),
                     .offers = targets},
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
                    {"--list-plants", &arguments->list_plants,
                     "Name the faults that can be planted"},
                })},
      .run = [arguments](const Console& console) { return run_fuzz(*arguments, console); }};
}

}  // namespace tilesmith::cli
