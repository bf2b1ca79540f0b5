#include "fuzz/campaign/result.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fuzz/campaign/reach.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

constexpr std::array<std::string_view, 3> state_names = {"running", "interrupted", "finished"};

Json::Object reach_json(const Reach& reach) {
  Json::Object primitives;
  for (const PrimitiveReach& primitive : reach.primitives) {
    primitives.emplace_back(primitive.name, Json::Object{{"accepted", primitive.accepted},
                                                         {"refused", primitive.refused},
                                                         {"followed_by", primitive.followed_by}});
  }
  return {{"primitives", primitives},
          {"checks_never_refused", reach.silent_checks},
          {"pairs_seen", reach.pairs_seen},
          {"pairs", reach.pairs}};
}

Json::Object to_json(const TargetResult& target) {
  const Counters& counters = target.counters;
  Json::Object medians;
  for (const auto& [name, histogram] : counters.histograms)
    medians.emplace_back(name, median(histogram));
  Json::Object json = {{"name", target.name},
                       {"summary", target.summary},
                       {"cases", counters["cases"]},
                       {"seconds", target.seconds},
                       {"cpu_seconds", target.cpu_seconds},
                       {"cases_per_cpu_second", cases_per_cpu_second(target)},
                       {"edges", target.edges},
                       {"medians", medians},
                       {"rules", counters.group("rule")}};
  std::ranges::move(to_json(counters), std::back_inserter(json));
  if (has_reach(counters)) {
    json.emplace_back("reach", reach_json(reach_of(counters)));
    json.emplace_back("undecided_share", undecided_share(counters));
    json.emplace_back("loose_bounds", counters["loose bounds"]);
  }
  return json;
}

TargetResult target_from(const Json& json) {
  return {.name = json["name"].text(),
          .summary = json["summary"].text(),
          .seconds = json["seconds"].number(),
          .cpu_seconds = json["cpu_seconds"].number(),
          .edges = json["edges"].integer(),
          .counters = counters_from(json)};
}

Json::Object to_json(const CampaignFinding& finding) {
  Json::Object json = {{"file", finding.file},
                       {"target", finding.target},
                       {"flaky", finding.flaky},
                       {"replay", finding.replay},
                       {"case", finding.listing},
                       {"seen_at", finding.seen_at},
                       {"seconds_to_reduce", finding.seconds_to_reduce}};
  std::ranges::move(to_json(finding.failure), std::back_inserter(json));
  return json;
}

CampaignFinding finding_from(const Json& json) {
  return {.target = json["target"].text(),
          .failure = failure_from(json),
          .flaky = json["flaky"].flag(),
          .file = json["file"].text(),
          .replay = json["replay"].text(),
          .listing = json["case"].text(),
          .seen_at = json["seen_at"].number(),
          .seconds_to_reduce = json["seconds_to_reduce"].number()};
}

Json::Object to_json(const Moment& moment) {
  return {{"seconds", moment.seconds},     {"cases", moment.cases},
          {"edges", moment.edges},         {"findings", moment.findings},
          {"own_bytes", moment.own_bytes}, {"worker_bytes", moment.worker_bytes}};
}

Moment moment_from(const Json& json) {
  return {.seconds = json["seconds"].number(),
          .cases = json["cases"].integer(),
          .edges = json["edges"].integer(),
          .findings = json["findings"].integer(),
          .own_bytes = json["own_bytes"].integer(),
          .worker_bytes = json["worker_bytes"].integer()};
}

Json::Object to_json(const Group& group) {
  Json::List files;
  for (const CampaignFinding* finding : group.findings) files.emplace_back(finding->file);
  return {{"blame", group.blame}, {"sightings", group.sightings}, {"files", files}};
}

template <class Item>
Json::List list_of(const std::vector<Item>& items) {
  Json::List list;
  for (const Item& item : items) list.emplace_back(to_json(item));
  return list;
}

template <class Item>
std::vector<Item> items_from(const Json& json, Item (*read)(const Json&)) {
  std::vector<Item> items;
  std::ranges::transform(json.list(), std::back_inserter(items), read);
  return items;
}

}  // namespace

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
  return (has("graph") || has("tuned-graph")) && !has("import");
}

std::string_view to_string(CampaignResult::State state) {
  return state_names[static_cast<size_t>(state)];
}

double cases_per_cpu_second(const TargetResult& target) {
  const auto run = static_cast<double>(target.counters["cases"] + target.counters["replayed"]);
  return target.cpu_seconds > 0 ? run / target.cpu_seconds : 0;
}

Json::Object to_json(const CampaignResult& result) {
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
          {"findings", list_of(result.findings)},
          {"groups", list_of(result.groups())},
          {"targets", list_of(result.targets)},
          {"timeline", list_of(result.timeline)}};
}

CampaignResult campaign_from(const Json& json) {
  if (const int64_t format = json["format"].integer(); format != campaign_format) {
    throw InputError(fmt::format("this version reads reports of format {}, and this one has {}",
                                 campaign_format, format));
  }
  const size_t state = std::ranges::find(state_names, json["state"].text()) - state_names.begin();
  if (state == state_names.size()) throw InputError("its state is unknown");
  return {.state = static_cast<CampaignResult::State>(state),
          .settings = json["settings"].text(),
          .commit = json["commit"].text(),
          .seed = static_cast<uint64_t>(json["seed"].integer()),
          .jobs = json["jobs"].integer(),
          .plant = json["plant"].text(),
          .focus = json["focus"].text(),
          .resumptions = json["resumptions"].integer(),
          .seconds = json["seconds"].number(),
          .targets = items_from(json["targets"], target_from),
          .findings = items_from(json["findings"], finding_from),
          .timeline = items_from(json["timeline"], moment_from)};
}

}  // namespace tilesmith::fuzz
