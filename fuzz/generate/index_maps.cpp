#include "fuzz/generate/index_maps.h"

#include <array>

#include "fuzz/generate/indices.h"
#include "fuzz/generate/workload_builder.h"
#include "ir/build.h"
#include "support/rounding.h"

namespace tilesmith::fuzz {
namespace {

/// An index, and one more than its largest value.
struct Dimension {
  Expr index;
  int64_t extent;
};

void reshape_once(Choices& choices, std::span<const Axis> axes, std::vector<Dimension>& all) {
  const size_t chosen = choices.below(all.size());
  const auto [index, extent] = all[chosen];
  const size_t other = choices.below(all.size());
  const int64_t factor = choices.chance(1, 2)
                             ? choices.pick({2, 4, 3, 8})
                             : draw_factors(choices, std::max<int64_t>(extent, 1), 2)[0];
  switch (choices.weighted(std::array{8U, 10U, 4U, 2U, 2U, 2U, 1U, 1U, 1U, 1U})) {
    case 0: shuffle(choices, all); break;
    case 1:
      all[chosen] = {floordiv(index, factor), ceil_div(extent, factor)};
      all.push_back({floormod(index, factor), factor});
      break;
    case 2:
      if (other == chosen) break;
      all[chosen] = {(index * all[other].extent) + all[other].index, extent * all[other].extent};
      all.erase(all.begin() + static_cast<ptrdiff_t>(other));
      break;
    case 3: all[chosen].index = index.arena().index(extent - 1) - index; break;
    case 4: all[chosen] = {index + choices.pick({1, 2, 3, -1}), extent + 3}; break;
    case 5:  // A swizzle, or a collision if the dimension is added to itself.
      all[chosen].index = floormod(index + all[other].index, std::max<int64_t>(extent, 1));
      break;
    case 6: all[chosen] = {index + all[other].index, extent + all[other].extent}; break;
    case 7: all[chosen] = {index * 2, extent * 2}; break;
    case 8:
      all[chosen].index = binary(choices.pick({Op::FloorDiv, Op::FloorMod}), index, factor);
      break;
    default: all[chosen].index = draw_index(choices, axes, 1);
  }
}

}  // namespace

IndexMap draw_index_map(Choices& choices, Arena& arena, const Shape& shape) {
  std::vector<Axis> axes;
  std::vector<Dimension> dimensions;
  for (const int64_t extent : shape) {
    axes.push_back({.var = arena.var("x" + std::to_string(axes.size())), .extent = extent});
    dimensions.push_back({axes.back().var, extent});
  }
  for (int64_t left = choices.between(1, 3); left > 0 && !axes.empty(); --left) {
    reshape_once(choices, axes, dimensions);
  }
  IndexMap map{.parameters = variables_of(axes)};
  for (const Dimension& dimension : dimensions) map.results.push_back(dimension.index);
  if (choices.chance(1, 16)) map.results.push_back(arena.index(choices.between(0, 1)));
  return map;
}

}  // namespace tilesmith::fuzz
