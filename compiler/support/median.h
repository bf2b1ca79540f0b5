#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace tilesmith {

/// Of at least one value.
template <class Number>
Number median(std::vector<Number> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

}  // namespace tilesmith
