// The least and the most that a length can be, by interval arithmetic.

#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "ir/expr.h"

namespace tilesmith {

/// Both included.
template <class Number>
struct LengthEnds {
  Number least;
  Number most;
};

/// Nothing if the operation is none of a length, or may divide by less than 1.
template <class Number>
std::optional<LengthEnds<Number>> combined_ends(Op op, LengthEnds<Number> a, LengthEnds<Number> b) {
  using Ends = LengthEnds<Number>;
  const auto rounded_down = [](Number dividend, Number divisor) -> Number {
    return (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
  };
  const auto at_corners = [&](auto operate) {
    const auto [least, most] = std::minmax({operate(a.least, b.least), operate(a.least, b.most),
                                            operate(a.most, b.least), operate(a.most, b.most)});
    return Ends{least, most};
  };
  if ((op == Op::FloorDiv || op == Op::FloorMod) && b.least < 1) return std::nullopt;
  switch (op) {
    case Op::Neg: return Ends{-a.most, -a.least};
    case Op::Add: return at_corners(std::plus());
    case Op::Sub: return at_corners(std::minus());
    case Op::Mul: return at_corners(std::multiplies());
    case Op::Min: return Ends{std::min(a.least, b.least), std::min(a.most, b.most)};
    case Op::Max: return Ends{std::max(a.least, b.least), std::max(a.most, b.most)};
    case Op::FloorDiv: return at_corners(rounded_down);
    case Op::FloorMod: {
      if (a.least < a.most || b.least < b.most) return Ends{0, b.most - 1};
      const Number remainder = a.least - (rounded_down(a.least, b.least) * b.least);
      return Ends{remainder, remainder};
    }
    default: return std::nullopt;
  }
}

}  // namespace tilesmith
