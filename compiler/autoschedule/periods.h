// Axes along which a stage goes through a few cases in turn, as a Winograd transform does.
// Unrolled, each case is straight code and they share their loads.
#pragma once

#include "schedule/indexed_program.h"

namespace tilesmith {

/// For each axis of the stage, after how many steps its cases repeat: 1 if it has none.
std::vector<int64_t> periods_of(const IndexedProgram& program, const Stage& stage);

/// Likewise for the steps of a scan, in which the members of a tuple take turns.
int64_t period_of_steps(const Definition& scan);

/// Whether it picks among cases by a remainder of an axis.
bool has_tested_cases(const Definition& definition);

bool has_cases(const IndexedProgram& program, const Stage& stage);

}  // namespace tilesmith
