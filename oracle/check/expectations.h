// Holds a case to its `expect` lines.
#pragma once

#include <optional>

#include "oracle/check/compilation.h"

namespace tilesmith::oracle {

/// The first expectation that is not met, given that no oracle has found a fault. Throws
/// InputError for one that names nothing.
std::optional<Finding> unmet_expectation(const Case& tile, const Compilation& compilation);

}  // namespace tilesmith::oracle
