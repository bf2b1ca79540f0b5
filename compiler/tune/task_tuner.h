// Tunes one task. A candidate becomes its best only once it has been checked against the reference,
// and has beaten the best before it side by side.
#pragma once

#include "graph/partition.h"
#include "tune/search.h"
#include "tune/session.h"

namespace tilesmith::tune {

/// Its members throw Stopped.
class TaskTuner {
 public:
  /// Reads the database, and measures nothing. `number` tells it from the session's other tasks.
  TaskTuner(Session& session, const Task& task, size_t number);

  const TaskStatus& status() const { return status_; }

  /// Builds, checks and times the default schedule, unless that has been done.
  void measure_default();

  /// Measures up to `count` new candidates.
  void tune(size_t count);

  /// Measures the best beside the default once more. It stays only if it is faster.
  void confirm();

  /// Whether no candidate is left, or no time for one.
  bool is_done() const;

  /// The share of its time that the last rounds saved, on average.
  double recent_gain() const { return recent_gain_; }

 private:
  /// A kernel that can be measured again.
  struct Contender {
    remote::KernelPackage package;
    std::shared_ptr<Judge> judge;
    Workload workload;
    Record record = {};  ///< Its id is 0 unless it is in the database.
  };
  /// The times of two, in turns.
  struct Duel {
    double incumbent_ms = INFINITY;
    double challenger_ms = INFINITY;
  };
  using Inspection = std::function<std::optional<Failure>(remote::Worker&)>;

  void begin_search();
  void follow_database();
  void try_candidate(const Candidate& candidate, const Fallible<remote::KernelPackage>& package);
  Fallible<Duel> duel(const Contender& incumbent, const Contender& challenger,
                      const Inspection& inspect);

  Fallible<double> time(const Contender& contender, Pace pace, const Inspection& inspect = {});
  /// It has run before, so a failure now is the machine's.
  double time_again(const Contender& contender, const Pace& pace, const Inspection& inspect = {});
  static Inspection inspection(const Contender& contender, const Program& program);
  std::shared_ptr<Judge> judge_of(size_t space);

  void log(const Failure& failure, const Workload& workload, const std::string& trace);
  [[noreturn]] void stop(const Failure& failure);
  void update_status();

  Session& session_;
  const Platform& platform_;
  Workload workload_;
  size_t number_;
  TaskKey key_;
  TaskStatus status_;
  std::optional<Contender> default_;
  std::optional<Contender> best_;  ///< Absent while the default is the best.
  std::optional<Search> search_;
  std::map<size_t, std::shared_ptr<Judge>> judges_;
  std::set<int64_t> passed_over_;
  bool is_confirmed_ = true;
  bool is_used_up_ = false;
  double recent_gain_ = 0;
};

}  // namespace tilesmith::tune
