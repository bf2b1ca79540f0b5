// From a candidate's text to its code.
#pragma once

#include "remote/package.h"
#include "tune/search/search.h"

namespace tilesmith::tune {

/// The candidate came from the space, so its steps are accepted.
Schedule schedule_of(const Space& space, const Candidate& candidate, const Target& target);

Fallible<Kernel> kernel_of(const Schedule& schedule);

Fallible<remote::KernelPackage> package_of(const Schedule& schedule, const Cpu& cpu);

std::vector<Fallible<remote::KernelPackage>> build_all(std::span<const Space> spaces,
                                                       std::span<const Candidate> candidates,
                                                       const Platform& platform,
                                                       const Isolation& isolation);

}  // namespace tilesmith::tune
