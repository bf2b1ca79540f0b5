// Guesses how fast a candidate is, from all that was measured on any task.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "tune/search/features.h"

namespace tilesmith::tune {

/// Gradient-boosted trees. The same samples give the same guesses.
class CostModel {
 public:
  /// A candidate that failed has no time.
  void add(size_t task, Features features, std::optional<double> ms);

  /// Speeds, as shares of the best that their task has seen. All 0 while there are no samples. It
  /// trains first, if the samples have grown by enough.
  std::vector<float> predict(std::span<const Features> candidates);

 private:
  struct Sample {
    size_t task;
    Features features;
    std::optional<double> ms;
  };

  void train();

  std::vector<Sample> samples_;
  std::map<size_t, double> best_ms_;
  size_t trained_on_ = 0;
  std::shared_ptr<void> booster_;
};

}  // namespace tilesmith::tune
