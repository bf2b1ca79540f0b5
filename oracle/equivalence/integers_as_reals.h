// Integer arithmetic as part of an identity over the reals.
//
// The problem. `sum(k; f32(a[k] - z) * s)` and `f32(sum(k; a[k]) - n * z) * s` are equal if floats
// do not round and integers do not wrap. But a cast of an integer gets a hash for its fingerprint,
// through which no sum distributes.
//
// The method. Each polynomial in integers is written a second time in f32, with casts of loads for
// its variables, and with bounds that follow from their types. Where the bounds show that it fits
// its own type, that twin takes its place. Over the reals f32 is exact, so nothing has changed.
// Wrapping on the way does no harm: it commutes with `+`, `-` and `*`.
#pragma once

#include "ir/workload.h"

namespace tilesmith::oracle {

/// The same workload, if floats do not round.
Workload with_integers_as_reals(const Workload& workload);

}  // namespace tilesmith::oracle
