#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/campaign/reach.h"
#include "reports/render/campaign.h"
#include "reports/render/campaign_words.h"

namespace tilesmith::reports {
namespace {

std::string findings_of(const fuzz::CampaignResult& result) {
  if (result.findings.empty()) return "no findings";
  return fmt::format("{} in {}", counted(std::ssize(result.findings), "finding"),
                     counted(std::ssize(result.groups()), "group"));
}

/// Over about the last minute.
double recent_rate(std::span<const fuzz::Moment> timeline) {
  const fuzz::Moment& now = timeline.back();
  fuzz::Moment before;
  for (const fuzz::Moment& moment : timeline) {
    if (moment.seconds <= now.seconds - 60) before = moment;
  }
  return static_cast<double>(now.cases - before.cases) /
         std::max(now.seconds - before.seconds, 1.0);
}

}  // namespace

std::string status_of(const fuzz::CampaignResult& result) {
  const fuzz::Moment& now = result.timeline.back();
  return fmt::format("{} in {}, {:.0f} a second, {}, {}", counted(now.cases, "case"),
                     duration(result.seconds), recent_rate(result.timeline),
                     counted(now.edges, "edge"), findings_of(result));
}

std::string summary_of(const fuzz::CampaignResult& result) {
  std::string text;
  for (const fuzz::TargetResult& target : result.targets) {
    text += fmt::format("{:18}{:9} cases in {:6.1f} s, {:.0f} a CPU second\n", target.name,
                        target.counters["cases"], target.seconds, cases_per_cpu_second(target));
    for (const std::string& line : headlines(target.counters)) text += "  " + line + '\n';
  }
  const fuzz::Counters all = result.counters();
  if (std::ranges::count_if(result.targets, fuzz::has_reach, &fuzz::TargetResult::counters) > 1) {
    text += fmt::format("together\n  {}\n", fmt::join(reach_lines(all), "\n  "));
    if (const auto silent = reach_of(all).silent_checks; !silent.empty())
      text += fmt::format("  These never refused: {}.\n", fmt::join(silent, ", "));
  }
  for (const OracleUse& oracle : oracles_of(all)) {
    if (oracle.ran == 0) text += fmt::format("{} did not run: {}\n", oracle.name, oracle.reason);
  }
  if (result.leaves_import_unjudged()) text += unjudged_import() + '\n';
  text += fmt::format("{} in {}, {}\n", counted(result.cases(), "case"), duration(result.seconds),
                      findings_of(result));
  for (const fuzz::Group& group : result.groups()) {
    text += fmt::format("  Blamed on {}, in {}:\n", group.blame, counted(group.sightings, "case"));
    for (const fuzz::CampaignFinding* finding : group.findings) {
      text += fmt::format("    {}{}: {}\n", finding->flaky ? "flaky " : "", finding->failure.kind,
                          finding->replay);
    }
  }
  return text;
}

}  // namespace tilesmith::reports
