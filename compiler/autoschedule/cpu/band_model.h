// Choosing the bands in which a chain of stages is computed.
//
// A *band* is a box of the output, such as four rows of an image or 48 queries of one head. A
// thread computes all that its band needs in one go, so what passes between the stages stays in its
// own cache. The price is that operands common to all bands are read again for each, and that halos
// are computed twice.
#pragma once

#include <set>
#include <span>

#include "autoschedule/autoschedule.h"
#include "schedule/indexed_program.h"

namespace tilesmith {

struct Bands {
  Shape sizes;                  ///< Along each axis of the output. Empty for no bands at all.
  std::set<TensorName> inside;  ///< Computed for each band. The others are computed whole.
  double cycles = 0;            ///< Estimated, until the last core is done.
};

/// The fastest first. `stages` are unscheduled, in their order, and serve only the last: the
/// output.
std::vector<Bands> ways_to_band(const IndexedProgram& program, std::span<const Stage> stages,
                                const std::set<TensorName>& precomputed, const CpuModel& cpu);

}  // namespace tilesmith
