// Rules that look right, and are false in a mode or at a type that they claim.
#include "fuzz/plants/catalog.h"

namespace tilesmith::fuzz {

std::vector<PlantedFault> false_rules() {
  using enum PlantedFault::Fires;
  // clang-format off
  return {
      {"split-division", AtBoundary,
       FalseRule{" [trunc]: div(x * c1 + y, c2) -> x * div(c1, c2) + div(y, c2) if c2 > 0 and mod(c1, c2) == 0"},
       {"arith/split-of-truncating-division.tile"}},
      {"drop-multiple", AtBoundary,
       FalseRule{": mod(x + c1, c2) -> mod(x, c2) if c2 > 0 and mod(c1, c2) == 0"},
       {"arith/shifted-remainder.tile"}},
      {"nested-division", AtBoundary,
       FalseRule{" [floor]: div(div(x, c1), c2) -> div(x, c1 * c2)"}},
      {"small-dividend", AtBoundary,
       FalseRule{" [euclid]: div(x, c1) -> 0 if x < c1 and c1 > 0"}},
      {"negate-through", Broadly,
       FalseRule{" [floor, euclid]: div(-x, c1) -> -div(x, c1) if c1 > 0"}},
      {"scale-min", AtBoundary,
       FalseRule{": min(x * c1, y * c1) -> min(x, y) * c1"}},
      {"bound-of-quotient", AtBoundary,
       FalseRule{" [trunc]: div(x, c1) < c2 -> x < c1 * c2 if c1 > 0"}},
      {"remainder-without-carry", Broadly,
       FalseRule{" [floor]: mod(x * c1 + c2, c3) -> mod(x * c1, c3) + mod(c2, c3) if c3 > 0"},
       {"arith/bound-of-strided-remainder.tile"}},
      {"divisor-taken-for-positive", AtBoundary,
       FalseRule{" [floor]: min(div(x, y), c1) -> div(min(x, y * c1), y) if y != 0"},
       {"arith/divisor-of-both-signs.tile"}},
      {"small-addend", AtBoundary,
       FalseRule{" [trunc]: div(x * c1 + y, c1) -> x if c1 > 0 and y < c1 and y > -c1"},
       {"arith/multiple-plus-negative.tile"}},
      {"uneven-remainder", Broadly,
       FalseRule{" [floor]: div(mod(x, c1), c2) -> mod(div(x, c2), div(c1, c2)) if c2 > 0 and c1 >= c2"},
       {"arith/quotient-of-uneven-remainder.tile"}},
      {"remainder-without-borrow", AtBoundary,
       FalseRule{" [floor]: mod(x * c1 + y, c2) -> mod(x, div(c2, c1)) * c1 + y if c1 > 0 and c2 > 0 and mod(c2, c1) == 0 and y < c1"},
       {"arith/remainder-with-negative-offset.tile"}},
      {"rounded-up-is-larger", AtBoundary,
       FalseRule{" [floor]: min(div(x + c1, c2) * c2, max(x, c2)) -> max(x, c2) if c2 > 0 and c1 >= c2 - 1"},
       {"arith/rounding-up-against-max.tile"}},
      {"unsigned-terms-move", AtBoundary,
       FalseRule{" for unsigned: x + c1 < c2 -> x < c2 - c1"},
       {"arith/unsigned-wraps.tile"}},
      {"float-minus-itself", AtBoundary,
       FalseRule{" for floats: x - x -> 0"},
       {"arith/float-edges.tile"}},
  };
  // clang-format on
}

}  // namespace tilesmith::fuzz
