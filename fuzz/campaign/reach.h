// How much of the schedule language some cases reached, read from the counters of their walks.
#pragma once

#include <vector>

#include "fuzz/counters.h"

namespace tilesmith::fuzz {

struct PrimitiveReach {
  std::string name;
  bool is_usable = true;  ///< On some target that the cases were made for.
  int64_t accepted = 0;
  std::map<std::string, int64_t> refused;  ///< By check.
  /// How often each primitive was later accepted on the same stage.
  std::map<std::string, int64_t> followed_by;
};

struct Reach {
  std::vector<PrimitiveReach> primitives;  ///< All of them, in the order of their table.
  std::vector<std::string> silent_checks;  ///< Those that never refused.
  int64_t checks = 0;
  /// Ordered pairs of primitives that change the program.
  int64_t pairs_seen = 0;
  int64_t pairs = 0;
};

/// Whether the cases were made by walks.
bool has_reach(const Counters& counters);
Reach reach_of(const Counters& counters);

/// The share of the float elements compared that the reference could not decide.
double undecided_share(const Counters& counters);

}  // namespace tilesmith::fuzz
