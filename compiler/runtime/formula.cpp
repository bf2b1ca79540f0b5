#include "runtime/formula.h"

#include <boost/container/small_vector.hpp>
#include <utility>

#include "support/error.h"

namespace tilesmith {

int64_t Formula::at(std::span<const int64_t> sizes) const {
  return over(sizes, sizes.size(), {}).least;
}

LengthEnds<int64_t> Formula::over(std::span<const int64_t> sizes, size_t place,
                                  LengthEnds<int64_t> range) const {
  boost::container::small_vector<LengthEnds<int64_t>, 64> values;
  for (const auto& [op, first, second] : steps) {
    if (op == Op::Const) {
      values.push_back({first, first});
    } else if (op == Op::Size) {
      values.push_back(std::cmp_equal(first, place) ? range
                                                    : LengthEnds{sizes[first], sizes[first]});
    } else {
      const auto ends = combined_ends(op, values[first], values[second]);
      invariant(ends.has_value(), "a length has an operation that none may have");
      values.push_back(*ends);
    }
  }
  return values.empty() ? LengthEnds<int64_t>() : values.back();
}

std::vector<size_t> Formula::sizes() const {
  std::vector<size_t> places;
  for (const Step& step : steps) {
    if (step.op == Op::Size) places.push_back(step.first);
  }
  return places;
}

}  // namespace tilesmith
