#include "fuzz/campaign/result.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fuzz/campaign/reach.h"
#include "support/error.h"

namespace tilesmith::fuzz {

TILESMITH_JSON_MEMBERS(Moment, seconds, cases, edges, findings, own_bytes, worker_bytes)

constexpr std::array<std::string_view, 3> state_names = {"running", "interrupted", "finished"};

static Json::object_t reach_json(const Reach& reach) {
  Json::object_t primitives;
  for (const PrimitiveReach& primitive : reach.primitives) {
    primitives.emplace_back(primitive.name, Json::object_t{{"accepted", primitive.accepted},
                                                           {"refused", primitive.refused},
                                                           {"followed_by", primitive.followed_by}});
  }
  return {{"primitives", primitives},
          {"checks_never_refused", reach.silent_checks},
          {"pairs_seen", reach.pairs_seen},
          {"pairs", reach.pairs}};
}

static void to_json(Json& json, const TargetResult& target) {
  const Counters& counters = target.counters;
  Json::object_t medians;
  for (const auto& [name, histogram] : counters.histograms)
    medians.emplace_back(name, median(histogram));
  json = {{"name", target.name},
          {"summary", target.summary},
          {"cases", counters["cases"]},
          {"seconds", target.seconds},
          {"cpu_seconds", target.cpu_seconds},
          {"cases_per_cpu_second", cases_per_cpu_second(target)},
          {"edges", target.edges},
          {"medians", medians},
          {"rules", counters.group("rule")}};
  json.update(to_json(counters));
  if (has_reach(counters)) {
    json["reach"] = reach_json(reach_of(counters));
    json["undecided_share"] = undecided_share(counters);
    json["loose_bounds"] = counters["loose bounds"];
  }
}

static void from_json(const Json& json, TargetResult& target) {
  target = {.name = json.at("name"),
            .summary = json.at("summary"),
            .seconds = json.at("seconds"),
            .cpu_seconds = json.at("cpu_seconds"),
            .edges = json.at("edges"),
            .counters = counters_from(json)};
}

static void to_json(Json& json, const CampaignFinding& finding) {
  json = {{"file", finding.file},
          {"target", finding.target},
          {"flaky", finding.flaky},
          {"replay", finding.replay},
          {"case", finding.listing},
          {"seen_at", finding.seen_at},
          {"seconds_to_reduce", finding.seconds_to_reduce}};
  json.update(to_json(finding.failure));
}

static void from_json(const Json& json, CampaignFinding& finding) {
  finding = {.target = json.at("target"),
             .failure = failure_from(json),
             .flaky = json.at("flaky"),
             .file = json.at("file"),
             .replay = json.at("replay"),
             .listing = json.at("case"),
             .seen_at = json.at("seen_at"),
             .seconds_to_reduce = json.at("seconds_to_reduce")};
}

static void to_json(Json& json, const Group& group) {
  Json::array_t files;
  for (const CampaignFinding* finding : group.findings) files.emplace_back(finding->file);
  json = {{"blame", group.blame}, {"sightings", group.sightings}, {"files", files}};
}

int64_t CampaignResult::cases() const {
  int64_t sum = 0;
  for (const TargetResult& target : targets) sum += target.counters["cases"];
  return sum;
}

Counters CampaignResult::counters() const {
  Counters all;
  for (const TargetResult& target : targets) all.add(target.counters);
  return all;
}

std::vector<Group> CampaignResult::groups() const {
  std::vector<Group> all;
  for (const CampaignFinding& finding : findings) {
    auto group = std::ranges::find(all, finding.failure.blame, &Group::blame);
    if (group == all.end()) group = all.insert(group, {finding.failure.blame});
    group->findings.push_back(&finding);
  }
  const std::map<std::string, int64_t> failed = counters().group("failed");
  for (Group& group : all) {
    std::ranges::stable_sort(
        group.findings, {}, [](const CampaignFinding* finding) { return finding->listing.size(); });
    for (const auto& [signature, times] : failed) {
      if (signature.ends_with(':' + group.blame)) group.sightings += times;
    }
    group.sightings = std::max(group.sightings, std::ssize(group.findings));
  }
  return all;
}

bool CampaignResult::leaves_import_unjudged() const {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(targets, name, &TargetResult::name) > 0;
  };
  return (has("graph") || has("tuned-graph") || has("bf16-graph")) && !has("import");
}

std::string_view to_string(CampaignResult::State state) {
  return state_names[static_cast<size_t>(state)];
}

double cases_per_cpu_second(const TargetResult& target) {
  const auto run = static_cast<double>(target.counters["cases"] + target.counters["replayed"]);
  return target.cpu_seconds > 0 ? run / target.cpu_seconds : 0;
}

Json::object_t to_json(const CampaignResult& result) {
  return {{"format", campaign_format},
          {"state", to_string(result.state)},
          {"settings", result.settings},
          {"commit", result.commit},
          {"cases", result.cases()},
          {"seconds", result.seconds},
          {"jobs", result.jobs},
          {"seed", result.seed},
          {"plant", result.plant},
          {"focus", result.focus},
          {"resumptions", result.resumptions},
          {"import_unjudged", result.leaves_import_unjudged()},
          {"findings", result.findings},
          {"groups", result.groups()},
          {"targets", result.targets},
          {"timeline", result.timeline}};
}

CampaignResult campaign_from(const Json& json) {
  if (const int64_t format = json.at("format").get<int64_t>(); format != campaign_format) {
    throw InputError(fmt::format("this version reads reports of format {}, and this one has {}",
                                 campaign_format, format));
  }
  const size_t state =
      std::ranges::find(state_names, json.at("state").get<std::string>()) - state_names.begin();
  if (state == state_names.size()) throw InputError("its state is unknown");
  return {.state = static_cast<CampaignResult::State>(state),
          .settings = json.at("settings"),
          .commit = json.at("commit"),
          .seed = json.at("seed"),
          .jobs = json.at("jobs"),
          .plant = json.at("plant"),
          .focus = json.at("focus"),
          .resumptions = json.at("resumptions"),
          .seconds = json.at("seconds"),
          .targets = json.at("targets"),
          .findings = json.at("findings"),
          .timeline = json.at("timeline")};
}

}  // namespace tilesmith::fuzz
