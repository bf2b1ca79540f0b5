// What the page, the summary and the JUnit file of a campaign say alike.
#pragma once

#include "fuzz/campaign/result.h"

namespace tilesmith::reports {

/// `1 case`, `52,000 cases`
std::string counted(int64_t count, std::string_view noun);
/// `52,000`
std::string grouped(int64_t count);
/// `45 s`, `12 min 5 s`, `8 h 0 min`
std::string duration(double seconds);

/// One sentence for each headline figure of a target.
std::vector<std::string> headlines(const fuzz::Counters& counters);
/// Likewise for the primitives and the checks alone. None, if no case was made by a walk.
std::vector<std::string> reach_lines(const fuzz::Counters& counters);

/// For a campaign that left the import unjudged.
std::string unjudged_import();

struct OracleUse {
  std::string name;
  int64_t ran = 0;
  int64_t skipped = 0;
  std::string reason = {};  ///< For a skip.
};

std::vector<OracleUse> oracles_of(const fuzz::Counters& counters);

}  // namespace tilesmith::reports
