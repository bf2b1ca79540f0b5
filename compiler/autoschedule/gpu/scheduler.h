// The default schedule on a GPU. Products go through tiles in shared memory, long reductions across
// threads, and all else gets one element a thread, with neighbours in memory on neighbouring
// threads. The tuner's space is made of the same parts.
#pragma once

#include "autoschedule/scheduler.h"

namespace tilesmith {

/// How one axis is tiled within a block.
struct Tiling {
  Number virtuals =
      1;  ///< Results of a thread that lie apart, so that its neighbours' are adjacent.
  Number threads = 1;
  Number results = 1;  ///< Those that lie together.
};

/// Tiles the axes along which one operand of a product stays the same. Empty if there are none.
std::vector<Tiling> tilings_for(const Definition& definition);

/// How the operands of a tile come into shared memory.
struct Staging {
  int64_t terms = 36;  ///< The most at a time.
  Number width = 4;
  bool skews = false;  ///< Whether rows get an odd stride, so that a column meets every bank.
};

class GpuScheduler : protected DefaultScheduler {
 public:
  GpuScheduler(const Workload& workload, const ScheduleOptions& options);

  Schedule schedule() &&;

 protected:
  std::string fused(std::span<const std::string> loops);

  /// Returns the loop of the threads, if the stage has any axis.
  std::optional<std::string> one_element_a_thread(const std::string& stage, const Number& threads);

  /// Likewise for a reduction, with its epilogue.
  void one_result_a_thread(const std::string& stage, const Number& threads);

  /// Whether a reduction's terms are worth spreading over threads.
  bool is_long(const Stage& reduction) const;

  /// A warp for each result, or a whole block where results are few and long.
  int64_t usual_row(const Definition& definition) const;

  /// `row` threads for each result, in blocks of about `threads`.
  void across_threads(const std::string& stage, const Number& row, int64_t threads);

  /// With ever fewer terms at a time, until the tiles fit in shared memory.
  bool try_tiles(const std::string& stage, std::span<const Tiling> tilings, Staging staging);

  void accumulate_at(const std::string& stage, const std::string& thread);

  int64_t usual_threads;

 private:
  void schedule_reduction(const std::string& stage);

  /// Returns the loop of the threads.
  std::string tile_results(const std::string& stage, std::span<const Tiling> tilings);

  /// Brings the operands into shared memory. Returns whether they fit there.
  bool stage_operands(const std::string& stage, const Staging& staging);

  /// Or another cheap stage that only the fetch reads, and that is better computed there.
  bool is_padding(TensorName tensor) const;
};

}  // namespace tilesmith
