// Unequal fingerprints show only that two formulas differ. This looks for inputs on which the
// values do.
#pragma once

#include <functional>

#include "ir/case.h"

namespace tilesmith::oracle {

/// What two programs made of one set of inputs.
struct Observation {
  bool differs = false;
  /// A hash of both results of the element in question, which tells whether a change reached it.
  uint64_t results = 0;
};

using Experiment = std::function<Observation(const Arrays& inputs)>;

struct Witness {
  Arrays inputs;  ///< With the consts.
  /// If they are what a case with this seed generates first.
  std::optional<uint64_t> seed = {};
};

/// It tries the pinned inputs, each style of generated values, NaN and the infinities, the
/// `constants` of the programs and their neighbours, and then ever smaller parts of one input at an
/// extreme. Consts that list their values keep them. The last experiment is the one that succeeded.
std::optional<Witness> find_witness(const Workload& workload, std::span<const Expr> constants,
                                    const Experiment& experiment, double seconds);

/// The case with those inputs.
Case shown_by(Case tile, const Witness& witness);

}  // namespace tilesmith::oracle
