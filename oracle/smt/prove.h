// Checking a rule in each division mode.
#pragma once

#include <string>
#include <vector>

#include "arith/rules/rules.h"
#include "oracle/smt/solver.h"

namespace tilesmith::smt {

/// A rule in one mode, at all its types.
struct ModeResult {
  DivisionMode mode = DivisionMode::Floor;
  bool claimed = false;
  Answer answer = Answer::Proved;
  /// The type and the values that refute it, or the type at which it is unknown.
  std::string evidence = {};
  /// At some type the guard never holds where the left side has a value, so the rule cannot fire.
  bool never_applies = false;
};

/// One result for each of `modes`, whether or not the rule claims it.
std::vector<ModeResult> prove(Solver& solver, const Rule& rule,
                              std::span<const DivisionMode> modes);

}  // namespace tilesmith::smt
