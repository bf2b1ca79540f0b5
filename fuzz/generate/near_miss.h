#pragma once

#include "ir/workload.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// `workload` with one extent, index, divisor or condition slightly off. That mostly makes it
/// invalid, so if the compiler accepts it, the oracles test the compiler's proof of its validity.
Workload near_miss_of(Choices& choices, Workload workload);

}  // namespace tilesmith::fuzz
