// tilesmith merge: adds campaigns that ran side by side to one folder.
#include "fuzz/campaign/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

#include "cli/command.h"
#include "cli/commands/report.h"
#include "fuzz/campaign/corpus.h"
#include "fuzz/campaign/timeline.h"
#include "reports/render/campaign.h"
#include "support/error.h"
#include "support/files/installation.h"
#include "support/seconds.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view merged = "merged";

struct MergeArguments {
  std::vector<std::string> sources;
  std::string output;
  Duration elapsed{};
  std::optional<int64_t> jobs;
};

Outcome run_merge(const MergeArguments& arguments, const Console& console) {
  require_campaign_folder(arguments.output);
  int64_t jobs = 0;
  int64_t edges = 0;
  std::set<std::string> plants;
  if (std::error_code absent; fs::exists(fs::path(arguments.output) / "report.json", absent))
    plants.insert(fuzz::read_report(arguments.output).plant);
  for (const std::string& source : arguments.sources) {
    if (!fuzz::is_campaign_folder(source)) throw InputError(source + " is no campaign's folder");
    if (std::error_code absent; fs::equivalent(source, arguments.output, absent))
      throw InputError(source + " is the output too. What that holds is kept anyway");
    const fuzz::CampaignResult part = fuzz::read_report(source);
    if (plants.insert(part.plant); plants.size() > 1)
      throw InputError(fmt::format(
          "a campaign with --plant {} cannot be merged with one without it", *plants.rbegin()));
    if (std::error_code absent; fs::exists(fs::path(source) / "unreduced", absent))
      Console::note(fmt::format(
          "warning: {}/unreduced is left out. Resume that campaign to reduce its cases", source));
    jobs += part.jobs;
    if (!part.timeline.empty()) edges = std::max(edges, part.timeline.back().edges);
  }

  fuzz::CampaignFolder folder(arguments.output, companion_program("tilesmith-fuzzer"), true);
  fuzz::CampaignResult whole =
      folder.last_campaign(Console::note).value_or(fuzz::CampaignResult{.jobs = 0});
  for (const std::string& source : arguments.sources) merge_campaign(source, folder, whole);
  for (const fuzz::FuzzTarget* target : fuzz::fuzz_targets())
    fuzz::trim_corpus(folder.corpus(*target));
  whole.state = fuzz::CampaignResult::State::Finished;
  whole.settings = merged;
  whole.jobs = arguments.jobs.value_or(whole.jobs + jobs);
  whole.seconds = std::max(whole.seconds, in_seconds(arguments.elapsed));
  if (!whole.timeline.empty()) edges = std::max(edges, whole.timeline.back().edges);
  extend(whole.timeline, {whole.seconds, whole.cases(), edges, std::ssize(whole.findings)});
  folder.save(whole);
  remove_pages(arguments.output);

  render_campaign(arguments.output);
  const std::string report = fs::path(arguments.output) / "report.html";
  console.print(fmt::format("{}Report: {}", reports::summary_of(whole), report));
  Json::object_t json = to_json(whole);
  json.emplace_back("report", report);
  return {whole.findings.empty() ? Exit::Ok : Exit::Finding, json};
}

}  // namespace

Command merge_command() {
  const auto arguments = std::make_shared<MergeArguments>();
  return {.usage = {.name = "merge",
                    .summary = "Add campaigns that ran side by side to one report",
                    .example = "tilesmith merge desk laptop -o both",
                    .options = {{.names = "DIR",
                                 .to = &arguments->sources,
                                 .help = "A campaign's folder",
                                 .required = true},
                                {.names = "-o,--output",
                                 .to = &arguments->output,
                                 .help = "The folder to add them to",
                                 .value_name = "DIR",
                                 .required = true},
                                {"--elapsed", &arguments->elapsed,
                                 "How long all took, if longer than the longest"},
                                {.names = "--jobs",
                                 .to = &arguments->jobs,
                                 .help = "How many workers ran at once, if not all",
                                 .value_name = "N",
                                 .minimum = 1}}},
          .run = [arguments](const Console& console) { return run_merge(*arguments, console); }};
}

}  // namespace tilesmith::cli
