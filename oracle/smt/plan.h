// Which encodings to try on a conjecture, in which order, and for how long.
#pragma once

#include <optional>
#include <vector>

#include "oracle/smt/encoding.h"
#include "oracle/smt/linearize.h"
#include "oracle/smt/solver.h"

namespace tilesmith::smt {

struct Attempt {
  Representation representation;
  /// A linearized problem can prove, but not refute.
  std::optional<Linearization> linearization;
  /// Whether to state that indices fit 64 bits. Most rules hold without it, and are easier so.
  bool bounds_indices = true;
  unsigned steps = 0;
  /// Z3's nonlinear arithmetic forgets to count some of its steps.
  unsigned backstop_ms = 60'000;
};

/// Each attempt is sound for this conjecture.
std::vector<Attempt> plan(const Conjecture& conjecture, Effort effort);

}  // namespace tilesmith::smt
