// Values for a case's inputs and consts.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ir/case.h"

namespace tilesmith {

enum class ValueStyle : uint8_t {
  // Each of these lets floats be compared in another way.
  Whole,    ///< Varied small whole numbers: sums and products are exact in any order.
  Real,     ///< Full significands of moderate size, and wider integers: compared within a bound.
  Extreme,  ///< Small numbers among NaN, infinities and the ends of each type: compared by class.

  // These are as real data is.
  Negative,
  Offset,        ///< Far from zero, with a small spread.
  ConstantRows,  ///< Alike along the last axis, or along more.
  Equal,         ///< The same in every tensor.
  Outlier,       ///< One element dwarfs the others.
  Mask,          ///< Many elements are -1e9.
  Scaled,        ///< So large or so small that their squares leave the type.

  Sparse,  ///< 0, 1 and -1, on which even very long sums are exact. For what no other decides.
};

/// Those that a case is tried on.
inline constexpr std::array value_styles = {
    ValueStyle::Whole,  ValueStyle::Real,         ValueStyle::Extreme, ValueStyle::Negative,
    ValueStyle::Offset, ValueStyle::ConstantRows, ValueStyle::Equal,   ValueStyle::Outlier,
    ValueStyle::Mask,   ValueStyle::Scaled};
/// How many of them come first, and find most faults of indexing.
inline constexpr size_t basic_styles = 3;

/// Whether each element has a say in a result, and none drowns the others.
constexpr bool is_balanced(ValueStyle style) {
  return style == ValueStyle::Whole || style == ValueStyle::Real || style == ValueStyle::Negative ||
         style == ValueStyle::Sparse;
}

std::string_view to_string(ValueStyle style);

/// The same on every platform.
Array generate_values(Type type, const Shape& shape, ValueStyle style, uint64_t seed);

/// The seed of a tensor's generated values.
uint64_t seed_of(const Case& tile, TensorName tensor);

/// A value for each input and const: its pinned one, or one generated from the case's seed and the
/// tensor's name, so that removing one tensor leaves the others as they were. Throws InputError if
/// a shape is open.
Arrays inputs_for(const Case& tile, ValueStyle style = ValueStyle::Real);

/// Whether any input or const lists no values.
bool has_generated_inputs(const Case& tile);

/// The style that the case's seed picks where only one is tried: three times in four a basic one.
ValueStyle seeded_style(const Case& tile);

}  // namespace tilesmith
