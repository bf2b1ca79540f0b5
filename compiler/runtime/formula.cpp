#include "runtime/formula.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "support/error.h"

namespace tilesmith {
namespace {

int64_t operate_on_lengths(Op op, int64_t a, int64_t b) {
  const auto quotient = [&] { return (a / b) - (a % b < 0 ? 1 : 0); };
  switch (op) {
    case Op::Neg: return -a;
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::FloorDiv: return quotient();
    case Op::FloorMod: return a - (quotient() * b);
    default: internal_error("a length has an operation that none may have");
  }
}

}  // namespace

int64_t Formula::at(std::span<const int64_t> sizes) const {
  boost::container::small_vector<int64_t, 64> values;
  for (const auto& [op, first, second] : steps) {
    values.push_back(op == Op::Const  ? first
                     : op == Op::Size ? sizes[first]
                                      : operate_on_lengths(op, values[first], values[second]));
  }
  return values.empty() ? 0 : values.back();
}

std::vector<size_t> Formula::sizes() const {
  std::vector<size_t> places;
  for (const Step& step : steps) {
    if (step.op == Op::Size) places.push_back(step.first);
  }
  return places;
}

}  // namespace tilesmith
