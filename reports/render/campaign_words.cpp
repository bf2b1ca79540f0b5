#include "reports/render/campaign_words.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "fuzz/campaign/reach.h"
#include "fuzz/reading/second_reading.h"

namespace tilesmith::reports {
namespace {

/// Of the counts whose names start with `prefix`.
int64_t sum_of(const std::map<std::string, int64_t>& counts, std::string_view prefix = {}) {
  int64_t sum = 0;
  for (const auto& [name, times] : counts) sum += name.starts_with(prefix) ? times : 0;
  return sum;
}

double percentage(const std::map<std::string, int64_t>& counts, std::string_view prefix) {
  return 100 * static_cast<double>(sum_of(counts, prefix)) /
         static_cast<double>(std::max<int64_t>(sum_of(counts), 1));
}

}  // namespace

std::string grouped(int64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string duration(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  return whole >= 60 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                     : fmt::format("{} s", whole);
}

std::vector<std::string> reach_lines(const fuzz::Counters& counters) {
  const fuzz::Reach reach = reach_of(counters);
  std::vector<fuzz::PrimitiveReach> usable = reach.primitives;
  std::erase_if(usable, [](const fuzz::PrimitiveReach& primitive) { return !primitive.is_usable; });
  if (usable.empty()) return {};
  const fuzz::PrimitiveReach rarest = std::ranges::min(usable, {}, &fuzz::PrimitiveReach::accepted);
  return {fmt::format("Of the {} primitives, {} was accepted least: {}.", usable.size(),
                      rarest.name, counted(rarest.accepted, "time")),
          fmt::format("{} of {} legality checks refused. {} of {} ordered pairs met on a stage.",
                      reach.checks - std::ssize(reach.silent_checks), reach.checks,
                      reach.pairs_seen, reach.pairs)};
}

/// For a target that tests another compiler.
static std::vector<std::string> comparison_lines(const fuzz::Counters& counters) {
  const auto listed = [&](std::string_view group) {
    std::vector<std::string> items;
    for (const auto& [name, times] : counters.group(group))
      items.push_back(grouped(times) + ' ' + name);
    return fmt::format("{}", fmt::join(items, ", "));
  };
  std::vector lines = {fmt::format("Cases: {}.", listed("outcome"))};
  if (const auto offered = counters.group("expressible"); !offered.empty())
    lines.push_back(fmt::format("{:.1f}% of the cases offered could be expressed.",
                                percentage(offered, "yes")));
  if (const int64_t taken = counters["last step/taken by both"]; taken > 0) {
    const int64_t refused = counters["last step/refused only here"];
    lines.push_back(
        fmt::format("Of {} that it takes with right results, Tilesmith refuses {:.2f}%{}{}.",
                    counted(taken + refused, "step"),
                    100.0 * static_cast<double>(refused) / static_cast<double>(taken + refused),
                    refused > 0 ? ": " : "", listed("refused only here")));
  }
  if (const auto left = counters.group("divisions left"); !left.empty()) {
    lines.push_back(fmt::format(
        "Tilesmith leaves no more divisions in {:.2f}% of the expressions from lowering: {}.",
        100 - percentage(left, "more here"), listed("divisions left")));
  }
  if (const int64_t timed = counters["timed/cases"]; timed > 0) {
    const auto rate = [&](std::string_view counter) {
      return 1e6 * static_cast<double>(timed) / static_cast<double>(counters[counter]);
    };
    lines.push_back(fmt::format(
        "On the same {}, Tilesmith does {:.1f} a second, and the other {:.1f}.",
        counted(timed, "case"), rate("timed/microseconds here"), rate("timed/microseconds there")));
  }
  return lines;
}

std::vector<std::string> headlines(const fuzz::Counters& counters) {
  std::vector<std::string> lines;
  std::vector<std::string> medians;
  medians.reserve(counters.histograms.size());
  for (const auto& [name, histogram] : counters.histograms)
    medians.push_back(fmt::format("{} {}", fuzz::median(histogram), name));
  if (!medians.empty())
    lines.push_back(fmt::format("The median case has {}.", fmt::join(medians, ", ")));
  if (!counters.group("answer").empty()) {
    lines.push_back(fmt::format("Z3 could not tell for {:.2f}% of claims.",
                                percentage(counters.group("answer"), "unknown")));
    if (!counters.group("origin").empty()) {
      lines.back() += fmt::format(" {:.0f}% of cases came from lowering.",
                                  percentage(counters.group("origin"), "lowering"));
    }
  }
  for (const auto& [oracle, times] : counters.group("passed")) {
    lines.push_back(fmt::format("{} passed {}, {} of them with shared memory or shuffles.", oracle,
                                times,
                                counters["passed with shared memory or shuffles/" + oracle]));
  }
  std::set<std::string> checks;
  for (const auto& [name, times] : counters.group("forced"))
    checks.insert(name.substr(0, name.find('/')));
  for (const std::string& check : checks) {
    const auto outcomes = counters.group("forced/" + check);
    lines.push_back(fmt::format("{}: {:.1f}% of {} were needless, and {:.1f}% undecided.", check,
                                percentage(outcomes, "needless"),
                                counted(sum_of(outcomes), "refusal"),
                                percentage(outcomes, "undecided")));
  }
  if (!counters.group("outcome").empty()) {
    std::ranges::move(comparison_lines(counters), std::back_inserter(lines));
    return lines;
  }
  if (!has_reach(counters)) return lines;
  std::ranges::move(reach_lines(counters), std::back_inserter(lines));
  lines.push_back(fmt::format("{:.1f}% of float elements were undecided. {} bounds were loose.",
                              100 * undecided_share(counters), counters["loose bounds"]));
  return lines;
}

std::string unjudged_import() {
  return fmt::format("The import went unjudged, since the target `import` did not run. {}",
                     fuzz::how_to_get_second_reading);
}

std::vector<OracleUse> oracles_of(const fuzz::Counters& counters) {
  std::map<std::string, int64_t> ran = counters.group("oracle");

  for (const auto& [name, times] : counters.group("skipped")) ran.try_emplace(name);
  std::vector<OracleUse> uses;
  for (const auto& [name, times] : ran) {
    uses.push_back({name, times, counters["skipped/" + name]});
    if (const auto reasons = counters.examples.find("skipped/" + name);
        reasons != counters.examples.end())
      uses.back().reason = fmt::format("{}", fmt::join(reasons->second, "; "));
  }
  return uses;
}

}  // namespace tilesmith::reports
