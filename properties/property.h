// Properties: claims about every generated case. RapidCheck supplies and shrinks the choices, and
// the reducer finishes the job.
//
// TILESMITH_SEED picks other cases, TILESMITH_SCALE multiplies their number, and TILESMITH_CASE
// names one file to try instead.
#pragma once

#include <cstdint>

#include "fuzz/target.h"

namespace tilesmith::properties {

using fuzz::Context;
using fuzz::Failure;

/// Fails the current test unless `target.run` passes on `cases` cases of `target.generate`. The
/// first that fails is minimized into a file.
void expect_holds(const fuzz::FuzzTarget& target, int cases);

/// Likewise for `run` on the `.tile` files that a fuzz target generates.
void expect_holds_on_tiles(std::optional<Failure> (*run)(std::string_view text, Context& context),
                           int cases, std::string_view generator = "schedule");

/// The seed of this run.
uint64_t seed();
/// What the number of cases is multiplied by.
int scale();

}  // namespace tilesmith::properties
