// The rules that derive a CPU's space. Stages are taken from the last to the first, so that each
// finds its readers' loops in place: it picks one of those or the root, and then arranges its own.
#pragma once

#include "schedule/cpu_scheduler.h"
#include "tune/space/sampler.h"

namespace tilesmith::tune {

class CpuSpace : CpuScheduler {
 public:
  CpuSpace(const Workload& workload, const ScheduleOptions& options, const CpuModel& model,
           Decider decider)
      : CpuScheduler(workload, options, model), sampler_(steps, std::move(decider)) {}

  Schedule draw() &&;

 private:
  /// The block of a reduction's results that is kept in registers.
  struct Tile {
    RegisterTile usual;
    std::vector<Number> sizes;  ///< Along each axis.

    size_t lane() const { return usual.lane_axis; }
  };

  /// Loops by the axis that each belongs to. A name is empty where an axis has none.
  struct Levels {
    LoopNames outer;
    LoopNames middle;
    LoopNames inner;
  };

  // Each `key` starts the names of a stage's decisions.

  // cpu_space.cpp
  Shape own_extents(const std::string& stage) const;
  std::optional<std::string> reduction_before(const std::string& stage) const;
  void place(const std::string& stage, const std::string& key);
  void schedule_elements(const std::string& stage, const std::string& key);
  void choose_parallel(const LoopNames& loops, double work, const std::string& key);

  // cpu_reductions.cpp
  bool chooses_tiles(const std::string& reduction, const std::string& key);
  void schedule_in_lanes(std::string reduction, const std::string& key);
  void schedule_in_tiles(const std::string& reduction, const std::string& epilogue,
                         const std::string& key);
  std::optional<Tile> choose_tile(const Stage& reduction, const Shape& extents,
                                  const std::string& key);
  Levels split_into_levels(const std::string& stage, const Tile& tile, const Definition& definition,
                           const std::string& key);
  std::optional<std::string> block_terms(const std::string& reduction, const Tile& tile,
                                         std::span<const size_t> order, const std::string& key);
  /// Returns the order of the reduction axes.
  std::vector<size_t> accumulate(const std::string& stage, const Tile& tile,
                                 const std::string& key);
  void pack_operands(const std::string& stage, const Definition& definition, const Tile& tile,
                     std::span<const size_t> term_order, const std::string& key);

  Sampler sampler_;
  /// Whether stages usually go into their readers' outermost loops, and not to the root.
  bool streams_ = false;
};

}  // namespace tilesmith::tune
