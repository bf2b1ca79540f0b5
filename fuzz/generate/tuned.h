// Workloads and traces for the targets that test what the tuner and the default schedules pick.
#pragma once

#include "ir/case.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// From the tuner's space. The case's seed decides all. Half of the traces are mutants, as most of
/// the tuner's are.
Trace draw_trace(const Case& tile);

/// General workloads seldom have a convolution that Winograd's forms apply to, or many terms.
Workload padded_convolution(Choices& choices);

/// A sum or a product of matrices, with from 256 to four million terms for each result.
Workload long_sum(Choices& choices);

}  // namespace tilesmith::fuzz
