// Where a tuning run stands. Every time in it was measured, and the estimates are sums of those.
#pragma once

#include "tune/failure.h"
#include "tune/store/database.h"

namespace tilesmith::tune {

struct TaskStatus {
  std::string name;
  double flop = 0;
  int64_t weight = 0;  ///< Its calls, under the best plan of layouts.
  std::optional<double> default_ms;
  std::optional<double> best_ms;
  std::string form = "default";  ///< Of the best.
  int64_t trials = 0;            ///< All that the database holds.
  int64_t failures = 0;          ///< Among those, and of this run's candidates that got no trial.

  std::optional<double> gflops() const {
    return best_ms ? std::optional(flop / *best_ms / 1e6) : std::nullopt;
  }
};

/// A call for which the planner has several layouts.
struct LayoutStatus {
  std::string task;
  int64_t block = 0;     ///< The chosen one. 0 is plain.
  int64_t measured = 0;  ///< How many it had to choose from.
};

struct Status {
  struct Point {
    double seconds;
    double ms;
  };

  std::string target;
  std::string machine;
  Spent spent;
  std::vector<TaskStatus> tasks;
  std::vector<LayoutStatus> layouts;
  /// Of the whole program, once each of its tasks has a time.
  std::optional<double> default_ms;
  std::optional<double> best_ms;
  std::vector<Point> curve;  ///< Of `best_ms`.
  std::vector<FailureGroup> failures;
  std::vector<std::string> warnings;
  /// Why a default schedule could not be measured, if that ended the run.
  std::optional<Failure> stopped;
};

}  // namespace tilesmith::tune
