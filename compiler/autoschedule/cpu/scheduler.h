// The rules that schedule a workload for a CPU. With the usual decisions they give the default
// schedule, and with others the tuner's space. Stages are taken from the last to the first, so that
// each finds its readers' loops in place: it picks one of those or the root, and then arranges its
// own.
#pragma once

#include "autoschedule/cpu/band_model.h"
#include "autoschedule/register_tile.h"
#include "autoschedule/sampler.h"
#include "autoschedule/scheduler.h"

namespace tilesmith {

class CpuScheduler : Scheduler {
 public:
  CpuScheduler(const Workload& workload, const ScheduleOptions& options, const CpuModel& cpu,
               std::optional<Decider> decider = std::nullopt)
      : Scheduler(workload, options), cpu_(cpu), sampler_(steps, std::move(decider)) {}

  Schedule schedule() &&;

 private:
  /// The block of a reduction's results that is kept in registers.
  struct Tile {
    RegisterTile usual;
    std::vector<Number> sizes;  ///< Along each axis.
    Shape box;                  ///< The results that are cut into such tiles, at the stage's place.

    size_t lane() const { return usual.lane_axis; }
  };

  /// Loops by the axis that each belongs to. A name is empty where an axis has none.
  struct Levels {
    LoopNames outer;
    LoopNames middle;
    LoopNames inner;
  };

  // Each `key` starts the names of a stage's decisions.

  // stages.cpp
  Shape own_extents(const std::string& stage) const;
  std::optional<std::string> reduction_before(const std::string& stage) const;
  void place(const std::string& stage, const std::string& key);
  bool can_go_by_rows(const std::string& stage) const;
  int64_t depth_of_rows(const std::string& stage, int64_t count);
  void choose_parallel(const LoopNames& loops, double work, const std::string& key);
  /// Does nothing inside other loops.
  void spread_over_threads(const LoopNames& loops, double work);

  // bands.cpp
  std::vector<Stage> chain_before(const std::string& stage) const;
  /// For a stage that reduces nothing. Its own loops then go over one band.
  void cut_into_bands(const std::string& last, const std::string& key);
  void enter_bands(const std::string& last, const Bands& bands);

  // elements.cpp
  static bool is_transpose(const Definition& definition);
  bool schedule_as_one_run(const std::string& stage, const std::string& key);
  void schedule_elements(const std::string& stage, const std::string& key);
  /// The last axis in lanes and the others on threads, with nothing left to decide.
  void schedule_rows(const std::string& stage);

  // lanes.cpp
  std::span<const Axis> terms_in_a_run(const Stage& reduction) const;
  void share_terms(const std::string& stage, const std::string& key);
  /// Whether each lane can have a partial result, because the operands lie that way in memory.
  bool can_factor_into_lanes(const Stage& reduction, int64_t least_vectors) const;
  bool chooses_tiles(const std::string& reduction, const Shape& box, const std::string& key);
  void schedule_in_lanes(std::string reduction, const std::string& key);
  /// The stage that makes `width` partial results along the last loop, if `rfactor` allows it.
  std::optional<std::string> factor(const std::string& stage, const Number& width);
  /// Many may need blocks. Few are the partial results of other lanes.
  enum class Terms : uint8_t { Few, Many };
  /// Returns the loop over the terms of each lane.
  std::string schedule_partials(const std::string& partial, const LoopNames& outer, Terms terms);

  // columns.cpp
  bool schedule_in_columns(const std::string& reduction, const std::string& epilogue,
                           const std::string& key);

  // tiles.cpp
  void schedule_in_tiles(const std::string& reduction, const std::string& epilogue,
                         const std::string& key);
  std::optional<Tile> choose_tile(const Stage& reduction, const Shape& extents,
                                  const std::string& key);
  Levels split_into_levels(const std::string& stage, const Tile& tile, const Definition& definition,
                           const std::string& key);
  std::optional<std::string> block_terms(const std::string& reduction, const Tile& tile,
                                         std::span<const size_t> order, const std::string& key);
  /// `add_in_blocks`, where each block is a register tile.
  std::string tiles_in_blocks(const std::string& stage, const Tile& tile);
  /// Returns the order of the reduction axes.
  std::vector<size_t> accumulate(const std::string& stage, const Tile& tile,
                                 const std::string& key);

  // dequantizing.cpp
  /// `panels` is the loop over the tiles along the lanes. Returns the stage that fills one panel.
  std::optional<std::string> dequantize_by_panels(const std::string& stage, const Tile& tile,
                                                  const std::string& panels,
                                                  const std::string& key);

  // operands.cpp
  bool is_constant(TensorName tensor) const;
  /// Whether each panel of the vector operand should serve all its rows before the next is begun.
  bool goes_by_panels(const Definition& definition, const Tile& tile) const;
  void absorb(TensorName operand);
  void pack_operands(const std::string& stage, const Definition& definition, const Tile& tile,
                     std::span<const size_t> term_order, const std::string& key);
  void choose_prefetch(const std::string& stage, const Definition& definition, const Tile& tile,
                       const std::string& key);

  CpuModel cpu_;
  Sampler sampler_;
  /// The stages that usually go into the loop over the bands, if not deeper.
  std::set<std::string> banded_;
  /// Those of them that go no deeper, since one row at a time would leave them waiting.
  std::set<std::string> in_short_rows_;
};

}  // namespace tilesmith
