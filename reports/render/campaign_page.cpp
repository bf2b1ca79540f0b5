#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "arith/rules/rules.h"
#include "fuzz/campaign/reach.h"
#include "fuzz/rule_counts.h"
#include "reports/render/campaign.h"
#include "reports/render/campaign_words.h"
#include "reports/render/html.h"

namespace tilesmith::reports {
namespace {

using fuzz::CampaignResult;
using fuzz::Counters;

std::string listed(const std::map<std::string, int64_t>& counts) {
  std::vector<std::string> items;
  items.reserve(counts.size());
  for (const auto& [name, times] : counts) items.push_back(name + ' ' + grouped(times));
  return fmt::format("{}", fmt::join(items, "; "));
}

void add_overview(Page& page, const CampaignResult& result, const Counters& all) {
  const auto groups = std::ssize(result.groups());
  const std::vector<OracleUse> oracles = oracles_of(all);
  const auto missing = std::ranges::count(oracles, 0, &OracleUse::ran);
  page.figures(std::to_array<Page::Figure>({
      {grouped(groups), groups == 1 ? "group of findings" : "groups of findings", groups > 0},
      {grouped(result.cases()), "cases"},
      {duration(result.seconds), "on " + counted(result.jobs, "job")},
      {grouped(result.timeline.empty() ? 0 : result.timeline.back().edges), "edges covered"},
      {fmt::format("{} of {}", std::ssize(oracles) - missing, oracles.size()), "oracles ran"},
  }));
  std::string text = fmt::format("Commit {}, seed {}.", result.commit, result.seed);
  if (!result.plant.empty()) text += fmt::format(" Planted: {}.", result.plant);
  if (!result.focus.empty()) text += fmt::format(" Focus: {}.", result.focus);
  if (result.resumptions > 0)
    text += fmt::format(" Resumed {}.", counted(result.resumptions, "time"));
  if (result.state != CampaignResult::State::Finished)
    text += " The campaign has not finished: if it is not running, the same command resumes it.";
  page.paragraph(text);
}

void add_finding(Page& page, const fuzz::CampaignFinding& finding) {
  const fuzz::Failure& failure = finding.failure;
  page.verbatim(failure.detail);
  page.verbatim(finding.listing);
  if (!failure.before.empty() || !failure.after.empty())
    page.comparison(failure.before, failure.after);
  page.paragraph(fmt::format(
      "Seen by {}{}, {} into the campaign, on {} with {} and optimization {}.",
      failure.oracle.empty() ? "the compiler's own checks" : "the oracle \"" + failure.oracle + '"',
      failure.device.empty() ? "" : ", on " + failure.device, duration(finding.seen_at),
      finding.target, counted(failure.variant.threads, "thread"),
      fuzz::name_of(failure.variant.optimization)));
  page.verbatim(finding.replay);
  page.link("findings/" + std::filesystem::path(finding.file).filename().string());
}

void add_findings(Page& page, const CampaignResult& result) {
  page.heading("Findings");
  if (result.findings.empty()) page.paragraph("None.");
  for (const fuzz::Group& group : result.groups()) {
    page.subheading(
        fmt::format("Blamed on {}, in {}", group.blame, counted(group.sightings, "case")));
    for (const fuzz::CampaignFinding* finding : group.findings) {
      page.foldable(
          fmt::format("{}{}, {}", finding->flaky ? "flaky " : "", finding->failure.kind,
                      counted(std::ranges::count(finding->listing, '\n'), "line")),
          [&] { add_finding(page, *finding); },
          finding == group.findings.front() ? Page::Fold::Open : Page::Fold::Closed);
    }
  }
}

void add_course(Page& page, std::span<const fuzz::Moment> timeline) {
  if (timeline.empty()) return;
  const double length = timeline.back().seconds;
  const auto [unit, seconds] = length > 3 * 3600 ? std::pair("hours", 3600.0)
                               : length > 300    ? std::pair("minutes", 60.0)
                                                 : std::pair("seconds", 1.0);
  std::array<StepChart, 4> charts = {{{unit, "Edges covered", {}},
                                      {unit, "Cases a second", {}, true},
                                      {unit, "Findings", {}},
                                      {unit, "Resident memory with all workers, MB", {}}}};
  fuzz::Moment before;
  for (const fuzz::Moment& now : timeline) {
    const double x = now.seconds / seconds;
    charts[0].points.push_back({x, static_cast<double>(now.edges)});
    charts[2].points.push_back({x, static_cast<double>(now.findings)});
    charts[3].points.push_back({x, static_cast<double>(now.own_bytes + now.worker_bytes) / 1e6});
    // Workers report about once a second, so a shorter stretch has no rate.
    if (now.seconds - before.seconds < 3 && &now != &timeline.back()) continue;
    const double rate = static_cast<double>(std::max<int64_t>(now.cases - before.cases, 0)) /
                        std::max(now.seconds - before.seconds, 1.0);
    charts[1].points.insert(charts[1].points.end(), {{before.seconds / seconds, rate}, {x, rate}});
    before = now;
  }
  page.heading("Over time");
  page.charts(charts);
}

void add_oracles(Page& page, const Counters& all) {
  Table rows = {{"oracle", "ran", "skipped", "why it was skipped"}};
  for (const auto& [name, ran, skipped, reason] : oracles_of(all))
    rows.push_back({name, ran == 0 ? "missing" : grouped(ran), grouped(skipped), reason});
  if (rows.size() == 1) return;
  page.heading("Oracles");
  page.annotated_table(rows);
}

void add_counters(Page& page, const Counters& counters) {
  // These have sections of their own.
  std::set<std::string> shown = {"accepted", "refused", "pair", "oracle", "skipped", "rule"};
  Table rows = {{"counter", "count"}};
  for (const auto& [name, times] : counters.counts) {
    const std::string group = name.substr(0, name.find('/'));
    if (!group.starts_with("rule in ") && shown.insert(group).second)
      rows.push_back({group, group == name ? grouped(times) : listed(counters.group(group))});
  }
  page.annotated_table(rows);
  for (const auto& [name, examples] : counters.examples) {
    if (name.starts_with("skipped/")) continue;
    page.foldable("Examples of " + name, [&] {
      for (const std::string& example : examples) page.verbatim(example);
    });
  }
}

void add_targets(Page& page, const CampaignResult& result) {
  Table rows = {{"target", "cases", "time", "cases a CPU second", "edges"}};
  for (const fuzz::TargetResult& target : result.targets) {
    rows.push_back({target.name, grouped(target.counters["cases"]), duration(target.seconds),
                    fmt::format("{:.0f}", cases_per_cpu_second(target)), grouped(target.edges)});
  }
  page.heading("Targets");
  page.table(rows);
  for (const fuzz::TargetResult& target : result.targets) {
    page.foldable(target.name + ": " + target.summary, [&] {
      page.paragraph(fmt::format("{}", fmt::join(headlines(target.counters), " ")));
      add_counters(page, target.counters);
    });
  }
}

void add_primitives(Page& page, const Counters& all) {
  if (!has_reach(all)) return;
  const fuzz::Reach reach = reach_of(all);
  Table rows = {{"primitive", "accepted", "refused, by check"}};
  std::set<std::string> changing;
  for (const fuzz::PrimitiveReach& primitive : reach.primitives) {
    rows.push_back({primitive.name, grouped(primitive.accepted), listed(primitive.refused)});
    for (const auto& [second, times] : primitive.followed_by)
      changing.insert({primitive.name, second});
  }
  page.heading("Primitives");
  page.paragraph(fmt::format("{}", fmt::join(reach_lines(all), " ")));
  if (!reach.silent_checks.empty())
    page.paragraph(fmt::format("These never refused: {}.", fmt::join(reach.silent_checks, ", ")));
  page.annotated_table(rows);

  Table pairs = {{"first"}};
  for (const std::string& first : changing) {
    pairs[0].push_back(first);
    pairs.push_back({first});
    for (const std::string& second : changing) {
      const int64_t times = all[fmt::format("pair/{}/{}", first, second)];
      pairs.back().push_back(times == 0       ? ""
                             : times < 10'000 ? std::to_string(times)
                                              : fmt::format("{}k", times / 1000));
    }
  }
  page.heading("Pairs of primitives");
  page.paragraph(
      "How often the column's primitive was accepted on a stage that the row's had changed.");
  page.matrix(pairs);
}

void add_rules(Page& page, const Counters& all) {
  if (all.group("rule").empty()) return;
  Table rows = {{"rule", "in all"}};
  for (const DivisionMode mode : division_modes) rows[0].emplace_back(to_string(mode));
  std::vector<std::string> silent;
  for (const Rule& rule : RuleSet::shipped().rules()) {
    rows.push_back({rule.name, grouped(firings(all, rule.name))});
    if (firings(all, rule.name) == 0) silent.push_back(rule.name);
    for (const DivisionMode mode : division_modes) {
      const bool is_claimed = rule.depends_on_mode() && rule.claims_mode(mode);
      rows.back().push_back(is_claimed ? grouped(firings(all, rule.name, mode)) : "-");
    }
  }
  const size_t rules = rows.size() - 1;
  page.heading("Rules");
  page.paragraph(fmt::format("{} of {} fired.", rules - silent.size(), rules));
  if (!silent.empty()) page.paragraph(fmt::format("These did not: {}.", fmt::join(silent, ", ")));
  page.foldable("How often each fired, by mode of division", [&] { page.table(rows); });
}

}  // namespace

std::string campaign_page(const CampaignResult& result) {
  const Counters all = result.counters();
  Page page("Tilesmith campaign");
  add_overview(page, result, all);
  add_findings(page, result);
  add_course(page, result.timeline);
  add_oracles(page, all);
  if (result.leaves_import_unjudged()) page.paragraph(unjudged_import());
  add_targets(page, result);
  add_primitives(page, all);
  add_rules(page, all);
  return page.html();
}

}  // namespace tilesmith::reports
