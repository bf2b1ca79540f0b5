// The comparison with outputs that another runtime computed, in another order.
#pragma once

#include <functional>
#include <optional>

#include "oracle/enclosure.h"
#include "oracle/execution.h"
#include "oracle/test_folder.h"

namespace tilesmith::oracle {

/// The reference's answer for the element at an offset.
using Bound = std::function<Expected(int64_t offset)>;

/// Integers must be equal, and each float within `1e-7 + 1e-3 * |stored|`, widened by `bound`. With
/// no `bound`, or where it has outgrown a runtime's values, each must be within 1e-3 of the
/// largest.
std::optional<Fault> compare_with_stored(const std::string& name, const Array& actual,
                                         const Array& stored, const Bound& bound = {},
                                         Origin origin = Origin::Runtime);

}  // namespace tilesmith::oracle
