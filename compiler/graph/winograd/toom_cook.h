// The matrices of a fast convolution in one dimension.
//
// Multiplying two polynomials takes one product for each point at which they are evaluated. The
// transpose of that method convolves `tile + taps - 1` elements with `taps` weights, in as many
// products as there are elements:
//
//   result = output (weights w * data d)
#pragma once

#include <cstdint>
#include <vector>

namespace tilesmith {

struct ToomCook {
  /// Whole numbers that f32 holds exactly, so the identity is exact over the reals.
  struct Row {
    std::vector<int64_t> factors;
    int64_t divisor = 1;
  };
  using Matrix = std::vector<Row>;

  /// Each further pair of points costs about a bit of accuracy.
  static constexpr int64_t most_points = 12;

  /// `tile + taps - 1` is even, and at most `most_points`. The points are 0, then pairs of opposite
  /// signs, and then infinity.
  ToomCook(int64_t tile, int64_t taps);

  Matrix data;
  Matrix weights;
  Matrix output;
};

}  // namespace tilesmith
