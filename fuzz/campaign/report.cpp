#include "fuzz/campaign/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "fuzz/campaign/reach.h"

namespace tilesmith::fuzz {
namespace {

/// Indented, so that nothing in it is read as Markdown.
std::string verbatim(std::string_view text) {
  std::string block = "\n    ";
  for (const char c : text.substr(0, text.find_last_not_of('\n') + 1)) {
    block += c == '\n' ? std::string("\n    ") : std::string(1, c);
  }
  return block + '\n';
}

std::string listed(const std::map<std::string, int64_t>& counts) {
  std::vector<std::string> items;
  items.reserve(counts.size());
  for (const auto& [name, times] : counts) items.push_back(fmt::format("`{}` {}", name, times));
  return fmt::format("{}", fmt::join(items, ", "));
}

/// The share of the counts whose names start with `prefix`.
double percentage(const std::map<std::string, int64_t>& counts, std::string_view prefix) {
  int64_t part = 0;
  int64_t whole = 0;
  for (const auto& [name, times] : counts) {
    whole += times;
    if (name.starts_with(prefix)) part += times;
  }
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
}

std::vector<std::string> reach_lines(const Counters& counters) {
  const Reach reach = reach_of(counters);
  std::vector<PrimitiveReach> usable = reach.primitives;
  std::erase_if(usable, [](const PrimitiveReach& primitive) { return !primitive.is_usable; });
  const PrimitiveReach rarest = std::ranges::min(usable, {}, &PrimitiveReach::accepted);
  return {fmt::format("Of the {} primitives, {} was accepted least: {} times.", usable.size(),
                      rarest.name, rarest.accepted),
          fmt::format("{} of {} legality checks refused. {} of {} ordered pairs met on a stage.",
                      reach.checks - std::ssize(reach.silent_checks), reach.checks,
                      reach.pairs_seen, reach.pairs)};
}

/// The reach of several targets together.
std::vector<std::string> joint_reach(const CampaignResult& result) {
  if (std::ranges::count_if(result.targets, has_reach) < 2) return {};
  Counters all;
  for (const TargetResult& target : result.targets) all.add(target.counters);
  std::vector<std::string> lines = reach_lines(all);
  if (const auto silent = reach_of(all).silent_checks; !silent.empty())
    lines.push_back(fmt::format("These never refused: {}.", fmt::join(silent, ", ")));
  return lines;
}

/// One sentence for each headline figure.
std::vector<std::string> headlines(const TargetResult& target) {
  const Counters& counters = target.counters;
  std::vector<std::string> lines;
  std::vector<std::string> medians;
  medians.reserve(counters.histograms.size());
  for (const auto& [name, histogram] : counters.histograms) {
    medians.push_back(fmt::format("{} {}", median(histogram), name));
  }
  if (!medians.empty()) {
    lines.push_back(fmt::format("The median case has {}.", fmt::join(medians, ", ")));
  }
  if (!counters.group("answer").empty()) {
    lines.push_back(
        fmt::format("Z3 could not tell for {:.2f}% of claims. {:.0f}% of cases came from lowering.",
                    percentage(counters.group("answer"), "unknown"),
                    percentage(counters.group("origin"), "lowering")));
  }
  for (const auto& [oracle, times] : counters.group("passed")) {
    lines.push_back(fmt::format("{} passed {}, {} of them with shared memory or shuffles.", oracle,
                                times,
                                counters["passed with shared memory or shuffles/" + oracle]));
  }
  for (const auto& [oracle, times] : counters.group("skipped"))
    lines.push_back(fmt::format("{} was skipped for {}.", oracle, times));
  if (!has_reach(target)) return lines;
  std::ranges::move(reach_lines(counters), std::back_inserter(lines));
  lines.push_back(fmt::format("{:.1f}% of float elements were undecided. {} bounds were loose.",
                              100 * undecided_share(counters), counters["loose bounds"]));
  return lines;
}

std::string reach_section(const Reach& reach) {
  std::string text =
      "\n### Primitives\n\n| Primitive | Accepted | Refused, by check |\n|---|--:|---|\n";
  std::set<std::string> changing;
  for (const PrimitiveReach& primitive : reach.primitives) {
    text += fmt::format("| `{}` | {} | {} |\n", primitive.name, primitive.accepted,
                        listed(primitive.refused));
    for (const auto& [second, times] : primitive.followed_by)
      changing.insert({primitive.name, second});
  }
  text += reach.silent_checks.empty() ? "\nEvery check refused at least once.\n"
                                      : fmt::format("\nChecks that never refused: `{}`.\n",
                                                    fmt::join(reach.silent_checks, "`, `"));

  text +=
      "\n### Pairs\n\nHow often the column's primitive was accepted on a stage that the row's had "
      "changed.\n\n| |";
  for (size_t column = 1; column <= changing.size(); ++column) text += fmt::format(" {} |", column);
  text += "\n|---|";
  for (size_t column = 0; column < changing.size(); ++column) text += "--:|";
  size_t row = 0;
  for (const std::string& first : changing) {
    const auto& next =
        std::ranges::find(reach.primitives, first, &PrimitiveReach::name)->followed_by;
    text += fmt::format("\n| {} `{}` |", ++row, first);
    for (const std::string& second : changing) {
      text += next.contains(second) ? fmt::format(" {} |", next.at(second)) : " |";
    }
  }
  return text + '\n';
}

std::string counters_section(const Counters& counters) {
  const std::set<std::string> shown_as_reach = {"accepted", "refused", "pair"};
  std::string text = "\n### Counters\n\n| Counter | Count |\n|---|---|\n";
  std::set<std::string> groups;
  for (const auto& [name, times] : counters.counts) {
    const std::string group = name.substr(0, name.find('/'));
    if (shown_as_reach.contains(group) || !groups.insert(group).second) continue;
    text += fmt::format("| {} | {} |\n", group,
                        group == name ? std::to_string(times) : listed(counters.group(group)));
  }
  for (const auto& [name, examples] : counters.examples) {
    text += fmt::format("\n### Examples of {}\n", name);
    for (size_t i = 0; i < examples.size(); ++i) {
      text += fmt::format("\nExample {}:\n{}", i + 1, verbatim(examples[i]));
    }
  }
  return text;
}

std::string findings_section(const std::vector<StoredFinding>& findings) {
  std::map<std::string, std::string> groups;
  for (const StoredFinding& finding : findings) {
    groups[fmt::format("{}, blamed on `{}`", finding.failure.kind, finding.failure.blame)] +=
        fmt::format("\n`{}`{}\n{}", finding.replay, finding.flaky ? " (flaky)" : "",
                    verbatim(finding.failure.detail));
  }
  std::string text = findings.empty() ? "\n## Findings\n\nNone.\n" : "\n## Findings\n";
  for (const auto& [title, cases] : groups) text += "\n### " + title + '\n' + cases;
  return text;
}

}  // namespace

bool has_reach(const TargetResult& target) {
  return !target.counters.group("accepted").empty();
}

double cases_per_cpu_second(const TargetResult& target) {
  const auto run = static_cast<double>(target.counters["cases"] + target.counters["replayed"]);
  return target.cpu_seconds > 0 ? run / target.cpu_seconds : 0;
}

std::string summary_of(const CampaignResult& result) {
  std::string text;
  for (const TargetResult& target : result.targets) {
    text += fmt::format("{:18}{:9} cases in {:6.1f} s, {:.0f} a CPU second\n", target.target->name,
                        target.counters["cases"], target.seconds, cases_per_cpu_second(target));
    for (const std::string& line : headlines(target)) text += "  " + line + '\n';
  }
  if (const auto lines = joint_reach(result); !lines.empty())
    text += fmt::format("together\n  {}\n", fmt::join(lines, "\n  "));
  const size_t count = result.findings.size();
  text += fmt::format("{} cases in {:.0f} s, {} finding{}\n", result.cases(), result.seconds,
                      count == 0 ? "no" : std::to_string(count), count == 1 ? "" : "s");
  for (const StoredFinding& finding : result.findings) {
    text += fmt::format("  {}{}, blamed on {}: {}\n", finding.flaky ? "flaky " : "",
                        finding.failure.kind, finding.failure.blame, finding.replay);
  }
  return text;
}

std::string markdown_report(const CampaignOptions& options, const CampaignResult& result) {
  std::string text =
      fmt::format("# Fuzzing report\n\nCases: {}. Seconds: {:.0f}. Jobs: {}. Seed: {}.",
                  result.cases(), result.seconds, options.jobs, options.seed);
  if (!options.plant.name.empty()) text += fmt::format(" Planted fault: `{}`.", options.plant.name);
  if (!options.focus.empty()) text += fmt::format(" Focus: `{}`.", options.focus);
  text += "\n\n| Target | Cases | Seconds | Cases a CPU second | Edges covered |\n";
  text += "|---|--:|--:|--:|--:|\n";
  for (const TargetResult& target : result.targets) {
    text += fmt::format("| `{}` | {} | {:.1f} | {:.0f} | {} |\n", target.target->name,
                        target.counters["cases"], target.seconds, cases_per_cpu_second(target),
                        target.edges);
  }
  for (const std::string& line : joint_reach(result)) text += '\n' + line + '\n';
  text += findings_section(result.findings);
  for (const TargetResult& target : result.targets) {
    text += fmt::format("\n## `{}`\n\n{}.\n", target.target->name, target.target->summary);
    for (const std::string& line : headlines(target)) text += line + '\n';
    if (has_reach(target)) text += reach_section(reach_of(target.counters));
    text += counters_section(target.counters);
  }
  return text;
}

}  // namespace tilesmith::fuzz
