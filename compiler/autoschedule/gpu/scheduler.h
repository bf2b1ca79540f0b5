// The rules that schedule a workload for a GPU. With the usual decisions they give the default
// schedule, and with others the tuner's space. Products go through tiles in shared memory, long
// reductions across threads, and all else gets one element a thread, with neighbours in memory on
// neighbouring threads. Every choice keeps within the target's limits.
#pragma once

#include "autoschedule/sampler.h"
#include "autoschedule/scheduler.h"

namespace tilesmith {

class GpuScheduler : Scheduler {
 public:
  GpuScheduler(const Workload& workload, const ScheduleOptions& options,
               std::optional<Decider> decider);

  Schedule schedule() &&;

 private:
  /// How one axis is tiled within a block.
  struct Tiling {
    /// Results of a thread that lie apart, so that its neighbours' are adjacent.
    Number virtuals = 1;
    Number threads = 1;
    Number results = 1;  ///< Those that lie together.
  };

  /// How the operands of a tile come into shared memory.
  struct Staging {
    int64_t terms;  ///< The most at a time.
    Number width;
    bool skews;  ///< Whether rows get an odd stride, so that a column meets every bank.
  };

  /// With its operands, a thread's tile then fits the registers that a block of 512 leaves it.
  static constexpr int64_t most_results = 64;

  // Each `key` starts the names of a stage's decisions.

  // elements.cpp
  std::string fused(std::span<const std::string> loops);
  Number choose_threads(const std::string& key, int64_t items);
  /// Into its reader, or into each of that one's threads. Returns whether it went.
  bool attach(const std::string& stage, const std::string& key);
  void schedule_elements(const std::string& stage, const std::string& key);

  // reductions.cpp
  void schedule_terms(const std::string& stage, const std::string& key);
  /// With its epilogue.
  void one_result_a_thread(const std::string& stage, const Number& threads);
  void accumulate_at(const std::string& stage, const std::string& thread);
  /// `row` threads for each result, in blocks of about `threads`.
  void across_threads(const std::string& stage, const Number& row, int64_t threads);

  // tiles.cpp
  /// Tiles the axes along which one operand of a product stays the same. Empty if there are none.
  static std::vector<Tiling> tilings_for(const Definition& definition);
  /// Returns whether the tiles fit in shared memory.
  bool schedule_tiles(const std::string& stage, std::vector<Tiling> tilings,
                      const std::string& key);
  /// With ever fewer terms at a time, until they do.
  bool try_tiles(const std::string& stage, std::span<const Tiling> tilings, Staging staging);
  /// Returns the loop of the threads.
  std::string tile_results(const std::string& stage, std::span<const Tiling> tilings);
  /// Brings the operands into shared memory. Returns whether they fit there.
  bool stage_operands(const std::string& stage, const Staging& staging);
  /// Or another cheap stage that only the fetch reads, and that is better computed there.
  bool is_padding(TensorName tensor) const;

  Sampler sampler_;
  int64_t most_threads_;
  int64_t usual_threads_;
  std::map<StageId, std::string> threads_of_;  ///< The stages that have cases.
};

}  // namespace tilesmith
