// Writes the sampling steps of a derived space.
#pragma once

#include "schedule/steps.h"
#include "tune/space/decisions.h"

namespace tilesmith::tune {

/// A candidate, and how often it is drawn beside the others.
struct Option {
  int64_t value;
  unsigned weight = 1;
};

/// Decisions carry over between workloads by `name`, which so has no tensor's name in it. What has
/// only one option takes no step.
class Sampler {
 public:
  Sampler(Steps& steps, Decider decider) : steps_(steps), decider_(std::move(decider)) {}

  Number pick(const std::string& name, const std::vector<Option>& options, int64_t usual);

  /// The unusual answer is drawn one time in four.
  bool toss(const std::string& name, bool usual);

  /// Two factors of a loop's extent. Usually the second is 1.
  std::pair<Number, Number> divide(const std::string& name, const std::string& loop);

  /// One of the first `count` loops around the stage's readers, or nothing for the root.
  std::optional<std::string> place(const std::string& name, const std::string& stage, int64_t count,
                                   int64_t usual);

 private:
  Steps& steps_;
  Decider decider_;
};

/// `least`, twice that, and so on up to `most`. If none is left, `most` alone.
std::vector<Option> doublings(int64_t least, int64_t most);

/// The sizes up to `most` that cut `extent` into tiles with little left over. Divisors weigh more.
std::vector<Option> tile_sizes(int64_t extent, int64_t most);

}  // namespace tilesmith::tune
