#include "fuzz/campaign/reach.h"

#include <algorithm>
#include <set>

#include "lower/lower.h"
#include "schedule/schema.h"

namespace tilesmith::fuzz {

bool has_reach(const Counters& counters) {
  return !counters.group("accepted").empty();
}

Reach reach_of(const Counters& counters) {
  Reach reach;
  std::set<std::string> checks;
  std::set<std::string> heard;
  int64_t changing = 0;
  for (const Check& check : common_checks()) checks.emplace(check.name);
  std::vector<Target> targets;
  if (counters["walks/cpu"] > 0) targets.emplace_back();
  if (counters["walks/gpu"] > 0) {
    targets.push_back({.kind = Target::Kind::Cuda});
    for (const Check& check : lowering_checks()) checks.emplace(check.name);
  }
  for (const char* group : {"refused/lowering", "refused when run"}) {
    for (const auto& [check, times] : counters.group(group)) heard.insert(check);
  }
  for (const Schema* schema : schemas()) {
    const auto suited =
        std::ranges::count_if(targets, [&](const Target& target) { return schema->suits(target); });
    const std::string name(schema->name);
    reach.primitives.push_back({.name = name,
                                .is_usable = suited > 0,
                                .accepted = counters["accepted/" + name],
                                .refused = counters.group("refused/" + name),
                                .followed_by = counters.group("pair/" + name)});
    for (const Check& check : schema->checks) {
      if (check.name.ends_with(".target") ? suited < std::ssize(targets) : suited > 0)
        checks.emplace(check.name);
    }
    for (const auto& [check, times] : reach.primitives.back().refused) heard.insert(check);
    reach.pairs_seen += std::ssize(reach.primitives.back().followed_by);
    changing += schema->changes_program && suited > 0 ? 1 : 0;
  }
  reach.pairs = changing * changing;
  reach.checks = std::ssize(checks);
  for (const std::string& check : checks) {
    if (!heard.contains(check)) reach.silent_checks.push_back(check);
  }
  return reach;
}

double undecided_share(const Counters& counters) {
  return static_cast<double>(counters["elements/undecided floats"]) /
         static_cast<double>(std::max<int64_t>(counters["elements/floats"], 1));
}

}  // namespace tilesmith::fuzz
