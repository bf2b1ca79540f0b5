// Values for a case's inputs and consts.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ir/case.h"

namespace tilesmith {

/// Each style lets floats be compared in another way.
enum class ValueStyle : uint8_t {
  Whole,    ///< Varied small whole numbers: sums and products are exact in any order.
  Real,     ///< Full significands of moderate size, and wider integers: compared within a bound.
  Extreme,  ///< Small numbers among NaN, infinities and the ends of each type: compared by class.
};

inline constexpr std::array value_styles = {ValueStyle::Whole, ValueStyle::Real,
                                            ValueStyle::Extreme};

std::string_view to_string(ValueStyle style);

/// The same on every platform.
Array generate_values(Type type, const Shape& shape, ValueStyle style, uint64_t seed);

/// The seed of a tensor's generated values.
uint64_t seed_of(const Case& tile, TensorName tensor);

/// A value for each input and const: its pinned one, or one generated from the case's seed and the
/// tensor's name, so that removing one tensor leaves the others as they were.
Arrays inputs_for(const Case& tile, ValueStyle style = ValueStyle::Real);

/// Whether any input or const lists no values.
bool has_generated_inputs(const Case& tile);

/// The style that the case's seed picks where only one is tried.
ValueStyle seeded_style(const Case& tile);

}  // namespace tilesmith
