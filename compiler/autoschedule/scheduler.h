// What the rules for CPUs and for GPUs have in common.
#pragma once

#include <set>

#include "autoschedule/long_sums.h"
#include "autoschedule/steps.h"

namespace tilesmith {

/// Less work than this is done sooner than another thread could join in.
inline constexpr double work_worth_threads = 16384;

class Scheduler {
 protected:
  Scheduler(const Workload& workload, const ScheduleOptions& options);

  const IndexedProgram& program() const { return steps.schedule().indexed(); }
  /// The stages that are not yet among `scheduled`, and have work to do when the program runs.
  std::vector<std::string> unscheduled() const;
  bool is_unscheduled(const Site& site) const;
  /// Those that are then evaluated no more often, or are cheap and stay out of reductions. It then
  /// schedules the scans and the scatters, whose order leaves a target's rules nothing to choose.
  void inline_cheap_stages();
  /// One loop for each axis and reduction axis of a stage whose loops no step has split or fused.
  LoopNames own_loops(const std::string& stage);

  /// The only reader of a stage, if that goes element by element and has yet to be scheduled.
  std::optional<std::string> elementwise_reader(const std::string& stage) const;

  /// The stage that takes each finished tile of a reduction: that reader, or else a copy out of a
  /// new cache.
  std::string epilogue_of(const std::string& stage);

  /// Vectorizes the last `fused` of the loops, as one.
  void run_in_lanes(const LoopNames& loops, size_t fused);

  /// Gets the stage of a block, and the loops in which its results are added to their totals.
  using ArrangeTotals = std::function<void(const std::string& block, const LoopNames& results)>;

  /// Cuts a long sum into blocks, each a stage that is computed inside the one that adds them up.
  /// Returns the innermost, which takes the terms; or `stage`, if it is shallow enough. With
  /// `arrange`, a block serves all the results of the stage's own loops, and otherwise one. The
  /// terms of the last blocks will be spread over `threads`.
  std::string add_in_blocks(std::string stage, const ArrangeTotals& arrange = {},
                            int64_t threads = 1);

  /// Cuts into blocks the long sums that no rule has, and gives the schedule.
  Schedule finish();

  Steps steps;
  std::set<std::string> scheduled;
  std::set<TensorName> precomputed;

 private:
  bool should_inline(const Site& site) const;
  // scans.cpp
  void schedule_scan(const std::string& stage, const Definition& definition);
  std::optional<std::string> follower_of(const std::string& scan) const;
  void cut_into_strips(LoopNames& rows, LoopNames& inner, std::span<const Axis> later,
                       int64_t wanted);

  void schedule_scatter(const std::string& stage, const Definition& definition,
                        std::span<const Expr> places);
  void run_in_parallel(const LoopNames& loops, double work);

  LongSums long_sums_;
};

/// Whether a value costs little more than to load it would.
bool is_cheap(Expr value);

}  // namespace tilesmith
