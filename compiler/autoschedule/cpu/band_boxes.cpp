#include "autoschedule/cpu/band_boxes.h"

#include <algorithm>
#include <ranges>

#include "arith/analyzer.h"
#include "autoschedule/register_tile.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

using Ranges = std::vector<Interval>;

/// From the output back.
Boxes boxes_around(const IndexedProgram& program, std::span<const Stage> stages,
                   const Ranges& band) {
  std::map<TensorName, Ranges> regions = {{stages.back().tensor, band}};
  for (const Stage& stage : stages | std::views::reverse) {
    const Definition& definition = stage.definition;
    Analyzer analyzer;
    for (size_t axis = 0; const Interval range : regions.at(stage.tensor))
      analyzer = analyzer.with(definition.axes[axis++].var, range);
    for (size_t axis = 0; const int64_t extent : likely_extents(definition.reduction_axes))
      analyzer = analyzer.with(definition.reduction_axes[axis++].var, {0, extent - 1});

    for (const Expr load : loads_in(definition.value)) {
      const Shape& shape = program.buffer(load.tensor()).shape;
      const auto [region, is_new] = regions.try_emplace(load.tensor(), shape.size());
      for (size_t i = 0; i < shape.size(); ++i) {
        const auto near = [&](int64_t index) { return std::clamp(index, -shape[i], 2 * shape[i]); };
        const Interval own = analyzer.bounds(load[i]);
        Interval& range = region->second[i];
        range = {std::min(near(own.min), is_new ? INT64_MAX : range.min),
                 std::max(near(own.max), is_new ? INT64_MIN : range.max)};
      }
    }
  }
  Boxes boxes;
  for (const auto& [tensor, region] : regions) {
    Shape& box = boxes[tensor] = program.buffer(tensor).shape;
    for (size_t i = 0; i < box.size(); ++i)
      box[i] = std::max<int64_t>(std::min(box[i], region[i].max - region[i].min + 1), 1);
  }
  return boxes;
}

}  // namespace

Boxes boxes_of_band(const IndexedProgram& program, std::span<const Stage> stages,
                    const Shape& shape, const Shape& sizes) {
  Ranges first;
  for (const int64_t size : sizes) first.push_back({0, size - 1});
  Boxes boxes = boxes_around(program, stages, first);
  size_t axis = sizes.size();
  while (axis > 0 && shape[axis - 1] % sizes[axis - 1] == 0) --axis;
  if (axis-- == 0) return boxes;
  Ranges last = first;
  last[axis].min = shape[axis] / sizes[axis] * sizes[axis];
  last[axis].max += last[axis].min;
  for (const auto& [tensor, box] : boxes_around(program, stages, last))
    std::ranges::transform(box, boxes.at(tensor), boxes.at(tensor).begin(), std::ranges::max);
  return boxes;
}

}  // namespace tilesmith
