// Writes the sampling steps of a schedule that rules derive.
#pragma once

#include "autoschedule/decider.h"
#include "autoschedule/steps.h"

namespace tilesmith {

/// A candidate, and how often it is drawn beside the others.
struct Option {
  int64_t value;
  unsigned weight = 1;
};

/// Decisions carry over between workloads by `name`, which so has no tensor's name in it. What has
/// only one option takes no step.
class Sampler {
 public:
  /// With no decider it takes what is usual, and writes no sampling step.
  Sampler(Steps& steps, std::optional<Decider> decider)
      : steps_(steps), decider_(std::move(decider)) {}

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
  std::optional<Decider> decider_;
};

/// The loop at `depth` among those around all the readers of a stage.
std::string name_of_place(Steps& steps, const std::string& stage, int64_t depth);

/// `least`, twice that, and so on up to `most`. If none is left, `most` alone.
std::vector<Option> doublings(int64_t least, int64_t most);

/// The sizes up to `most` that cut `extent` into tiles with little left over. Divisors weigh more.
std::vector<Option> tile_sizes(int64_t extent, int64_t most);

}  // namespace tilesmith
