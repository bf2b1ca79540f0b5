#include "autoschedule/cpu/band_model.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "autoschedule/cpu/band_boxes.h"
#include "autoschedule/periods.h"
#include "autoschedule/register_tile.h"
#include "autoschedule/sampler.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// Bytes a cycle, from the cache that all cores share.
constexpr double streaming_rate = 16;
/// Likewise for weights, which seldom stay in a cache from one run of a model to the next.
constexpr double memory_rate = 9;
/// The part of such a time that arithmetic does not hide.
constexpr double exposed_share = 0.25;
/// Bytes a cycle, for a tensor that is written out whole and read back, perhaps by another core.
constexpr double handover_rate = 6;
constexpr double cycles_to_meet = 3000;
constexpr double cycles_a_band = 200;
/// How often a stage may be computed over, for the sake of its halo.
constexpr double most_repeated_terms = 1.3;
constexpr double most_repeated_elements = 3;
constexpr int64_t largest_band = 256;
constexpr int64_t largest_step = 6;

double volume_of(const Shape& box) {
  double volume = 1;
  for (const int64_t extent : box) volume *= static_cast<double>(extent);
  return volume;
}

double overlapped(double arithmetic, double waiting) {
  return std::max(arithmetic, waiting) + (exposed_share * std::min(arithmetic, waiting));
}

class BandModel {
 public:
  BandModel(const IndexedProgram& program, std::span<const Stage> stages,
            const std::set<TensorName>& precomputed, const CpuModel& cpu)
      : program_(program),
        stages_(stages),
        precomputed_(precomputed),
        cpu_(cpu),
        shape_(likely_extents(stages.back().definition.axes, /*first_is_batch=*/true)),
        whole_(boxes_for(shape_)) {
    for (const Stage& stage : stages) periods_.emplace(stage.tensor, periods_of(program, stage));
  }

  std::vector<Bands> ways() {
    std::vector<Bands> found = {{.cycles = cycles_without_bands()}};
    // The axes before the one that is cut go step by step, where that repeats little.
    Shape stepped = shape_;
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      add_ways(stepped, axis, found);
      if (axis + 1 == shape_.size() && stepped != shape_) add_ways(shape_, axis, found);
      Shape finer = stepped;
      for (finer[axis] = period(axis); finer[axis] < std::min(shape_[axis], largest_step + 1);
           finer[axis] += period(axis)) {
        if (inside_of(finer, boxes_for(finer)).size() < stages_.size()) continue;
        stepped = finer;
        break;
      }
    }
    std::ranges::stable_sort(found, {}, &Bands::cycles);
    return found;
  }

 private:
  int64_t period(size_t axis) const { return periods_.at(stages_.back().tensor)[axis]; }

  void add_ways(Shape sizes, size_t axis, std::vector<Bands>& found) {
    const bool is_last = axis + 1 == shape_.size();
    const int64_t unit =
        is_last ? std::max(period(axis), cpu_.lanes(stages_.back().definition.value.type()))
                : period(axis);
    for (const Option& units : tile_sizes(ceil_div(shape_[axis], unit), largest_band)) {
      sizes[axis] = units.value * unit;
      if (sizes[axis] >= shape_[axis]) return;
      const Boxes boxes = boxes_for(sizes);
      std::set<TensorName> inside = inside_of(sizes, boxes);
      if (inside.size() < 2) continue;
      const double cycles = cycles_in_bands(sizes, boxes, inside);
      found.push_back({sizes, std::move(inside), cycles});
      if (working_set(boxes, found.back().inside) > 2.0 * static_cast<double>(cpu_.cache_bytes))
        return;
    }
  }

  Boxes boxes_for(const Shape& sizes) const {
    return boxes_of_band(program_, stages_, shape_, sizes);
  }

  /// A smaller last band counts in part.
  double share_of(const Shape& sizes) const { return volume_of(sizes) / volume_of(shape_); }

  /// Otherwise its cases would start elsewhere in each band, and could not be unrolled.
  bool has_whole_periods(const Stage& stage, const Shape& box) const {
    const std::vector<int64_t>& periods = periods_.at(stage.tensor);
    for (size_t axis = 0; axis < box.size(); ++axis) {
      if (box[axis] % periods[axis] != 0 && box[axis] != whole_.at(stage.tensor)[axis])
        return false;
    }
    return true;
  }

  bool has_cases(const Stage& stage) const {
    return std::ranges::any_of(periods_.at(stage.tensor),
                               [](int64_t period) { return period > 1; });
  }

  std::set<TensorName> inside_of(const Shape& sizes, const Boxes& boxes) const {
    std::set<TensorName> inside = {stages_.back().tensor};
    for (const Stage& stage : stages_ | std::views::reverse) {
      const double repeats =
          volume_of(boxes.at(stage.tensor)) / volume_of(whole_.at(stage.tensor)) / share_of(sizes);
      const bool is_read_outside = std::ranges::any_of(stages_, [&](const Stage& reader) {
        return reads(reader, stage.tensor) && !inside.contains(reader.tensor);
      });
      if (!is_read_outside && has_whole_periods(stage, boxes.at(stage.tensor)) &&
          repeats <= (brings_terms(stage) ? most_repeated_terms : most_repeated_elements))
        inside.insert(stage.tensor);
    }
    return inside;
  }

  bool is_weight(TensorName tensor) const {
    return program_.buffer(tensor).role == Role::Const || precomputed_.contains(tensor);
  }

  double bytes_in(const Boxes& boxes, TensorName tensor) const {
    return volume_of(boxes.at(tensor)) * size_of(program_.buffer(tensor).type);
  }

  /// Whether it lives only in registers or for a row, until its one reader takes it.
  bool is_transient(const Stage& stage) const {
    const auto is_read = [&](const Stage& reader) { return reads(reader, stage.tensor); };
    const auto reader = std::ranges::find_if(stages_, is_read);
    if (reader == stages_.end()) return true;
    if (has_cases(*reader)) return !stage.definition.reducer && has_cases(stage);
    return !reader->definition.reducer &&
           volume_of(whole_.at(reader->tensor)) == volume_of(whole_.at(stage.tensor));
  }

  /// Whether it is a reduction, or takes one along as its epilogue.
  bool brings_terms(const Stage& stage) const {
    return stage.definition.reducer || std::ranges::any_of(stages_, [&](const Stage& producer) {
             return producer.definition.reducer && reads(stage, producer.tensor) &&
                    producer.definition.axes == stage.definition.axes;
           });
  }

  /// Tensors share memory once they have been read, so in a chain two neighbours are all that
  /// count.
  double working_set(const Boxes& boxes, const std::set<TensorName>& inside) const {
    double most = 0;
    double before = 0;
    for (const Stage& stage : stages_) {
      if (!inside.contains(stage.tensor) || is_transient(stage)) continue;
      const double own = bytes_in(boxes, stage.tensor);
      most = std::max(most, own + before);
      before = own;
    }
    return most;
  }

  double cycles_for(const Stage& stage, const Shape& box) {
    const Definition& definition = stage.definition;
    const auto lanes = static_cast<double>(cpu_.lanes(definition.value.type()));
    const double terms = volume_of(likely_extents(definition.reduction_axes));
    if (!definition.reducer || loads_in(definition.value).size() < 2)
      return 2 * volume_of(box) * terms / lanes;
    const auto [known, is_new] = term_costs_.try_emplace({stage.tensor, box}, 1 / lanes);
    if (const auto tile = is_new ? best_tile(program_, stage, box, cpu_) : std::nullopt)
      known->second = tile->cost;
    return volume_of(box) * terms * known->second;
  }

  double cycles_at_root(const Stage& stage) {
    double weights = 0;
    for (const TensorName operand : inputs_of(stage))
      weights += is_weight(operand) ? bytes_in(whole_, operand) : 0;
    const double own =
        overlapped(cycles_for(stage, whole_.at(stage.tensor)), weights / memory_rate);
    if (is_transient(stage)) return own / cpu_.cores;
    return ((own + (bytes_in(whole_, stage.tensor) / handover_rate)) / cpu_.cores) + cycles_to_meet;
  }

  double cycles_without_bands() {
    double cycles = 0;
    for (const Stage& stage : stages_) cycles += cycles_at_root(stage);
    return cycles;
  }

  double cycles_in_bands(const Shape& sizes, const Boxes& boxes,
                         const std::set<TensorName>& inside) {
    double before = 0;
    double arithmetic = cycles_a_band;
    std::set<TensorName> operands;
    for (const Stage& stage : stages_) {
      if (!inside.contains(stage.tensor)) {
        before += cycles_at_root(stage);
        continue;
      }
      arithmetic += cycles_for(stage, boxes.at(stage.tensor));
      std::ranges::set_difference(inputs_of(stage), inside,
                                  std::inserter(operands, operands.end()));
    }
    double count = 1;
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      count *= static_cast<double>(ceil_div(shape_[axis], sizes[axis]));
    // A core that is held up delays the others by part of a band.
    const double turns =
        (std::ceil(count / cpu_.cores) + 0.1) * (1 + 1 / (share_of(sizes) * count)) / 2;

    // Each operand is read once in any case. What all bands read may stay in the cache.
    double again = 0;
    double weights = 0;
    double from_others = 0;
    for (const TensorName operand : operands) {
      const double part = bytes_in(boxes, operand);
      const double whole = bytes_in(whole_, operand);
      again += std::max(part - (whole * share_of(sizes)), 0.0);
      const double read = std::min(whole, turns * part);
      weights += is_weight(operand) ? read : 0;
      from_others += is_weight(operand) ? 0 : std::max(read - (1.1 * whole / cpu_.cores), 0.0);
    }
    const double room = 0.5 * static_cast<double>(cpu_.cache_bytes);
    const double own = working_set(boxes, inside);
    const auto missing = [&](double bytes) { return std::clamp((bytes - room) / room, 0.0, 1.0); };
    const double waiting = (weights / memory_rate) + (std::max(turns - 1, 0.0) * again *
                                                      missing(own + again) / streaming_rate);
    const double spilling = own * missing(own) / handover_rate;
    return before + overlapped(turns * arithmetic, waiting) + (turns * spilling) +
           (from_others / handover_rate);
  }

  const IndexedProgram& program_;
  std::span<const Stage> stages_;
  const std::set<TensorName>& precomputed_;
  const CpuModel& cpu_;
  Shape shape_;
  std::map<TensorName, std::vector<int64_t>> periods_;
  Boxes whole_;
  std::map<std::pair<TensorName, Shape>, double> term_costs_;
};

}  // namespace

std::vector<Bands> ways_to_band(const IndexedProgram& program, std::span<const Stage> stages,
                                const std::set<TensorName>& precomputed, const CpuModel& cpu) {
  return BandModel(program, stages, precomputed, cpu).ways();
}

}  // namespace tilesmith
