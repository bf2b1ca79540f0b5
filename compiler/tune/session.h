// What the tasks of one tuning run share.
#pragma once

#include <chrono>

#include "tune/forms.h"
#include "tune/isolation.h"
#include "tune/judge.h"
#include "tune/measurer.h"
#include "tune/search/cost_model.h"
#include "tune/status.h"

namespace tilesmith::tune {

struct TuneOptions {
  Freedom freedom;
  std::optional<Trace> own_schedule;  ///< That of a `.tile` file.
  std::optional<double> seconds;
  std::optional<int64_t> trials;
  double default_limit_seconds = 600;  ///< For one run of a default schedule.
  uint64_t seed = 0;
  /// A run of the same name that was cut short is taken up where it was.
  std::string run;
  std::string findings;
  JudgeFactory judge_for;
  std::function<void(const Status&)> on_progress;
};

/// Thrown when a default schedule cannot be measured: nothing measured beside it would mean
/// anything.
struct Stopped : std::runtime_error {
  Stopped(const std::string& task, const Failure& why)
      : std::runtime_error("the default schedule of " + task +
                           " cannot be measured: " + to_string(why)),
        failure{why.kind, why.phase, what()} {}

  Failure failure;
};

class Session {
 public:
  Session(const TuneOptions& given, Database& records, Measurer& worker)
      : options(given), database(records), measurer(worker), before_(records.spent_by(given.run)) {}

  bool resumes() const { return before_.trials > 0; }

  /// With what an earlier run of this name spent.
  Spent spent() const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    return {before_.trials + trials, before_.seconds + elapsed.count()};
  }

  /// Whether something that takes this long may still begin.
  bool has_time_for(double seconds) const {
    return !options.seconds || spent().seconds + reserved_seconds + seconds < *options.seconds;
  }

  const TuneOptions& options;
  Database& database;
  Measurer& measurer;
  CostModel model;
  FailureLog failures{options.findings};
  std::vector<std::string> warnings;
  bool cold_weights = false;
  int64_t trials = 0;
  double reserved_seconds = 0;  ///< For what has to be done at the end.
  std::function<void()> on_trial;

 private:
  Spent before_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tilesmith::tune
