#pragma once

#include "ir/array.h"
#include "ir/trace.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// A map from the indices of `shape`. Most are one-to-one, and some of those leave holes.
IndexMap draw_index_map(Choices& choices, Arena& arena, const Shape& shape);

}  // namespace tilesmith::fuzz
