// Tunes one task. A candidate becomes its best only once it has been checked against the reference,
// and has beaten the best before it side by side.
#pragma once

#include "graph/partition.h"
#include "tune/contest.h"
#include "tune/search/search.h"

namespace tilesmith::tune {

/// Its members throw Stopped if a default schedule that has run no longer does.
class TaskTuner {
 public:
  /// Reads the database, and measures nothing. `number` tells it from the session's other tasks.
  TaskTuner(Session& session, const Task& task, size_t number);

  const TaskStatus& status() const { return status_; }

  /// Builds, checks and times the default schedule, unless that has been done.
  Fallible<void> measure_default();

  /// Measures up to `count` new candidates.
  void tune(size_t count);

  /// Measures the best beside the default once more. It stays only if it is clearly faster.
  void confirm();

  /// Measures its best beside that of another layout, so that the two times can be compared.
  void meet(TaskTuner& other);

  /// Whether no candidate is left, or no time for one.
  bool is_done() const;

  /// The share of its time that the last rounds saved, on average.
  double recent_gain() const { return recent_gain_; }

 private:
  using Package = remote::KernelPackage;

  void recall_earlier_run();
  void pass_over(const Record& record, const Failure& failure);
  Fallible<Package> build_default() const;
  /// The best so far, or else the default.
  const Contender& champion();
  void set_ms(const Contender& contender, double ms);
  void unseat(const Failure& failure);
  void begin_search();
  void follow_database();
  std::shared_ptr<Judge> judge_of(const std::string& form, const Workload& workload);

  void try_candidate(const Candidate& candidate, const Fallible<Package>& package);
  std::optional<Failure> objection_to(const Candidate& winner);
  /// Against the best, or against the one before if that fails. Sets `beaten` if it wins.
  Fallible<double> challenge(const Contender& contender, const Inspection& inspect,
                             std::optional<int64_t>& beaten);
  void update_status();

  Session& session_;
  const Platform& platform_;
  Workload workload_;
  ChosenForm usual_;  ///< The form of the default.
  size_t number_;
  TaskKey key_;
  TaskStatus status_;
  Contest contest_;
  std::optional<Contender> default_;
  std::optional<Contender> best_;  ///< Absent while the default is the best.
  std::optional<Search> search_;
  std::map<std::string, std::shared_ptr<Judge>>
      judges_;  ///< Of the Winograd forms, and under "" the task's.
  std::set<int64_t> passed_over_;
  std::set<int64_t> confirmed_;
  int64_t untried_failures_ = 0;
  bool is_used_up_ = false;
  double recent_gain_ = 0;
  double duel_seconds_ = 0;  ///< Of the last one, with the packing of its weights.
  double verify_seconds_ = 0;
};

}  // namespace tilesmith::tune
