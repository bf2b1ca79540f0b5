// From a candidate's text to its code.
#pragma once

#include "remote/package.h"
#include "tune/search/search.h"

namespace tilesmith::tune {

Trace trace_of(const Space& space, const Candidate& candidate);

/// Without a trace, under the default schedule.
Fallible<remote::KernelPackage> package_of(const Workload& workload,
                                           const std::optional<Trace>& trace,
                                           const Platform& platform);
/// Likewise, where no step can be refused.
Program program_of(const Workload& workload, const std::optional<Trace>& trace,
                   const Platform& platform);

std::vector<Fallible<remote::KernelPackage>> build_all(std::span<const Space> spaces,
                                                       std::span<const Candidate> candidates,
                                                       const Platform& platform);

}  // namespace tilesmith::tune
