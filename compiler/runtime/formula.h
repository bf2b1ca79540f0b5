// A length as plain data, for a runtime that has no expressions.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/expr.h"
#include "ir/length_ends.h"

namespace tilesmith {

struct Formula {
  /// A constant, a size by its place in a list, or an operation on two earlier steps.
  struct Step {
    Op op = Op::Const;
    int64_t first = 0;
    int64_t second = 0;
  };

  std::vector<Step> steps;  ///< The last gives the result. With none, that is 0.

  /// Within the sizes' ranges, no step overflows or divides by zero.
  int64_t at(std::span<const int64_t> sizes) const;
  /// Bounds on that, as the size at `place` runs over `range`.
  LengthEnds<int64_t> over(std::span<const int64_t> sizes, size_t place,
                           LengthEnds<int64_t> range) const;
  /// The places of the sizes that it names, each once.
  std::vector<size_t> sizes() const;
};

}  // namespace tilesmith
