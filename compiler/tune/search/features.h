// What the cost model sees of a loop program.
#pragma once

#include <vector>

#include "ir/program.h"

namespace tilesmith::tune {

/// Always of one length.
using Features = std::vector<float>;

/// Totals over all stages, and the three costliest stages one by one. Counts are logarithms, and
/// those of work are relative to `flop`, so that what is learnt on one task holds for another.
Features features_of(const Program& program, double flop);

}  // namespace tilesmith::tune
