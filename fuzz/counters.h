// What a campaign counts.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.h"

namespace tilesmith::fuzz {

/// How often each value was seen.
using Histogram = std::map<int64_t, int64_t>;

/// Counters and histograms by name. A report shows all of them, and makes one table of the
/// counters `GROUP/ITEM` that share a group.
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

/// With the keys `counters`, `histograms` and `examples`.
Json::object_t to_json(const Counters& counters);
/// Throws InputError.
Counters counters_from(const Json& json);

/// The lower median, or 0 of nothing.
int64_t median(const Histogram& histogram);

}  // namespace tilesmith::fuzz
