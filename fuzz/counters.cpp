#include "fuzz/counters.h"

#include <algorithm>
#include <cstdlib>

namespace tilesmith::fuzz {

void Counters::count(std::string_view name, int64_t times) {
  const auto found = counts.find(name);
  if (found == counts.end()) {
    counts.emplace(name, times);
  } else {
    found->second += times;
  }
}

void Counters::observe(std::string_view name, int64_t value) {
  int64_t scale = 1;
  while (std::abs(value / scale) >= 100) scale *= 10;
  ++histograms[std::string(name)][value / scale * scale];
}

void Counters::show(const std::string& name, std::string example) {
  constexpr size_t most = 3;
  std::vector<std::string>& kept = examples[name];
  if (std::ranges::count(kept, example) > 0) return;
  const auto place = std::ranges::upper_bound(kept, example.size(), {}, &std::string::size);
  kept.insert(place, std::move(example));
  if (kept.size() > most) kept.pop_back();
}

void Counters::add(const Counters& other) {
  for (const auto& [name, kept] : other.examples) {
    for (const std::string& example : kept) show(name, example);
  }
  for (const auto& [name, times] : other.counts) counts[name] += times;
  for (const auto& [name, histogram] : other.histograms) {
    for (const auto& [value, times] : histogram) histograms[name][value] += times;
  }
}

int64_t Counters::operator[](std::string_view name) const {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

std::map<std::string, int64_t> Counters::group(std::string_view group) const {
  const std::string prefix = std::string(group) + '/';
  std::map<std::string, int64_t> items;
  for (auto it = counts.lower_bound(prefix); it != counts.end() && it->first.starts_with(prefix);
       ++it) {
    items.emplace(it->first.substr(prefix.size()), it->second);
  }
  return items;
}

Json::object_t to_json(const Counters& counters) {
  return {{"counters", counters.counts},
          {"histograms", counters.histograms},
          {"examples", counters.examples}};
}

Counters counters_from(const Json& json) {
  Counters counters;
  json.at("counters").get_to(counters.counts);
  json.at("histograms").get_to(counters.histograms);
  json.at("examples").get_to(counters.examples);
  return counters;
}

int64_t median(const Histogram& histogram) {
  int64_t total = 0;
  for (const auto& [value, times] : histogram) total += times;
  int64_t seen = 0;
  for (const auto& [value, times] : histogram) {
    seen += times;
    if (2 * seen >= total) return value;
  }
  return 0;
}

}  // namespace tilesmith::fuzz
