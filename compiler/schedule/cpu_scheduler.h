// The default schedule on a CPU. The tuner's space is made of the same parts.
#pragma once

#include "schedule/default_scheduler.h"
#include "schedule/register_tile.h"

namespace tilesmith {

/// Less work than this is done sooner than another thread could join in.
inline constexpr double work_worth_threads = 16384;
/// A long row is cut into pieces of this many elements, for the threads to share.
inline constexpr int64_t longest_row = 4096;

/// A layout in which each block of `sizes[d]` elements of dimension `d` lies together. The blocks
/// come first, then the dimensions that are `whole`, then the places within the blocks.
struct Panels {
  std::vector<std::pair<size_t, int64_t>> sizes;
  std::vector<size_t> whole;

  /// One dimension in blocks, and the others in their order.
  static Panels along(size_t rank, size_t dimension, int64_t width);

  /// As `transform_layout` takes it: `(v0, v1) -> [v1 // 4, v0, v1 % 4], pad=0`.
  std::string map() const;
};

class CpuScheduler : protected DefaultScheduler {
 public:
  CpuScheduler(const Workload& workload, const ScheduleOptions& options, const CpuModel& model)
      : DefaultScheduler(workload, options), cpu(model) {}

  Schedule schedule() &&;

 protected:
  /// Does nothing inside other loops.
  void spread_over_threads(const LoopNames& loops, double work);

  /// The last axis in lanes and the others on threads. With no such axis, the loops stay as they
  /// are.
  void schedule_rows(const std::string& stage);

  /// Whether each lane can have a partial result, because the operands lie that way in memory.
  bool can_factor_into_lanes(const Stage& reduction, int64_t least_vectors) const;

  /// Whether that is likely to beat the best tile.
  bool should_factor_into_lanes(const Stage& reduction) const;

  /// Returns whether `rfactor` allows it.
  bool factor_into_lanes(const std::string& stage, const Number& width);

  /// The stage that copies an operand into panels, for `schedule_packing`.
  std::optional<std::string> pack(const std::string& stage, TensorName operand,
                                  const Panels& panels);

  /// Writes the panels in order.
  void schedule_packing(const std::string& stage, const Panels& panels);

  CpuModel cpu;

 private:
  void schedule_reduction(const std::string& stage);
  /// The partial results are computed where they are added up.
  void schedule_partials(const std::string& partial, const std::string& total);
  void schedule_tiles(const std::string& stage, const RegisterTile& tile);
  void schedule_accumulators(const std::string& stage, const RegisterTile& tile,
                             const Definition& definition);
};

}  // namespace tilesmith
