// Workloads that are valid by construction: graphs of stages drawn from a table of families.
#pragma once

#include "ir/workload.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

inline constexpr int max_stages = 8;

/// It has from 1 to `max_stages` stages, and is small enough to interpret in milliseconds.
Workload generate_workload(Choices& choices);

/// It has few stages, of the sizes that real models have. Or else, rarely, over a hundred small
/// ones.
Workload generate_large_workload(Choices& choices);

/// `workload` and, if it has room, a stage that matches these left sides of rules.
Workload with_rule_instances(Choices& choices, Workload workload, std::span<const Expr> patterns);

/// `workload` and one more family of stages, if it has room for them.
Workload extend_workload(Choices& choices, Workload workload);

}  // namespace tilesmith::fuzz
