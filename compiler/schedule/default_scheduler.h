// What the default schedules for CPUs and for GPUs have in common.
#pragma once

#include <set>

#include "schedule/steps.h"

namespace tilesmith {

using LoopNames = std::vector<std::string>;

class DefaultScheduler {
 protected:
  DefaultScheduler(const Workload& workload, const ScheduleOptions& options);

  const Program& program() const { return steps.schedule().program(); }
  /// The stages that are not yet among `scheduled`, and have work to do when the program runs.
  std::vector<std::string> unscheduled() const;
  /// Those that are then evaluated no more often, or are cheap and stay out of reductions.
  void inline_cheap_stages();
  /// The stage that takes each finished tile of a reduction: its only reader if that goes element
  /// by element, or else a copy out of a new cache.
  std::string epilogue_of(const std::string& stage);

  Steps steps;
  std::set<std::string> scheduled;

 private:
  bool should_inline(const Site& site) const;

  std::set<TensorName> precomputed_;
};

/// Whether a value costs little more than to load it would.
bool is_cheap(Expr value);

Schedule default_gpu_schedule(const Workload& workload, const ScheduleOptions& options);

}  // namespace tilesmith
