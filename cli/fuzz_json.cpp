#include "cli/fuzz_json.h"

#include "fuzz/campaign/reach.h"
#include "fuzz/campaign/report.h"

namespace tilesmith::cli {
namespace {

template <class Map>
Json::Object object_of(const Map& map) {
  return {map.begin(), map.end()};
}

Json::Object reach_json(const fuzz::Reach& reach) {
  Json::Object primitives;
  for (const fuzz::PrimitiveReach& primitive : reach.primitives) {
    primitives.emplace_back(primitive.name,
                            Json::Object{{"accepted", primitive.accepted},
                                         {"refused", object_of(primitive.refused)},
                                         {"followed_by", object_of(primitive.followed_by)}});
  }
  return {{"primitives", primitives},
          {"checks_never_refused", reach.silent_checks},
          {"pairs_seen", reach.pairs_seen},
          {"pairs", reach.pairs}};
}

Json::Object target_json(const fuzz::TargetResult& target) {
  const fuzz::Counters& counters = target.counters;
  Json::Object medians;
  for (const auto& [name, histogram] : counters.histograms) {
    medians.emplace_back(name, fuzz::median(histogram));
  }
  Json::Object json = {{"name", target.target->name},
                       {"cases", counters["cases"]},
                       {"seconds", target.seconds},
                       {"cpu_seconds", target.cpu_seconds},
                       {"cases_per_cpu_second", cases_per_cpu_second(target)},
                       {"edges", target.edges},
                       {"medians", medians},
                       {"rules", object_of(counters.group("rule"))},
                       {"counters", object_of(counters.counts)},
                       {"examples", object_of(counters.examples)}};
  if (has_reach(target)) {
    json.emplace_back("reach", reach_json(reach_of(counters)));
    json.emplace_back("undecided_share", undecided_share(counters));
    json.emplace_back("loose_bounds", counters["loose bounds"]);
  }
  return json;
}

}  // namespace

Json::Object failure_json(const fuzz::Failure& failure, const std::string& file) {
  return {{"file", file},
          {"blame", failure.blame},
          {"kind", failure.kind},
          {"signature", failure.signature()},
          {"detail", failure.detail}};
}

Json::Object campaign_json(const fuzz::CampaignOptions& options,
                           const fuzz::CampaignResult& result) {
  Json::List findings;
  for (const fuzz::StoredFinding& finding : result.findings) {
    Json::Object json = failure_json(finding.failure, finding.file);
    json.insert(
        json.end(),
        {{"target", finding.target->name}, {"flaky", finding.flaky}, {"replay", finding.replay}});
    findings.emplace_back(json);
  }
  Json::List targets;
  for (const fuzz::TargetResult& target : result.targets) targets.emplace_back(target_json(target));
  return {{"format", fuzz::campaign_format},
          {"cases", result.cases()},
          {"seconds", result.seconds},
          {"jobs", options.jobs},
          {"seed", options.seed},
          {"plant", options.plant.name},
          {"focus", options.focus},
          {"findings", findings},
          {"targets", targets}};
}

}  // namespace tilesmith::cli
