// What a campaign counts.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tilesmith::fuzz {

/// How often each value was seen.
using Histogram = std::map<int64_t, int64_t>;

/// Counters and histograms by name. A report shows all of them, and makes one table of the
/// counters `GROUP/ITEM` that share a group. Firings of a rule are counted as `rule/NAME`.
struct Counters {
  std::map<std::string, int64_t, std::less<>> counts;
  std::map<std::string, Histogram, std::less<>> histograms;
  std::map<std::string, std::vector<std::string>, std::less<>> examples;

  void count(std::string_view name, int64_t times = 1);
  /// Keeps the two leading digits of `value`, so that a histogram stays small.
  void observe(std::string_view name, int64_t value);
  /// Keeps the few shortest.
  void show(const std::string& name, std::string example);
  void add(const Counters& other);

  int64_t operator[](std::string_view name) const;
  /// The counters `group/ITEM`, by item.
  std::map<std::string, int64_t> group(std::string_view group) const;
};

/// For the way from a worker to its campaign.
std::string serialize(const Counters& counters);
Counters deserialize_counters(const std::string& text);

/// The lower median, or 0 of nothing.
int64_t median(const Histogram& histogram);

}  // namespace tilesmith::fuzz
