#include "tune/search/build.h"

#include "ir/text/parse.h"
#include "lower/lower.h"

namespace tilesmith::tune {

Schedule schedule_of(const Space& space, const Candidate& candidate, const Target& target) {
  const Trace trace = parse_trace(*space.workload.arena, candidate.trace);
  auto schedule = replay(space.workload, trace, {.target = target});
  if (!schedule)
    internal_error("a printed trace does not replay: " + schedule.error().refusal.reason);
  return *std::move(schedule);
}

Fallible<Kernel> kernel_of(const Schedule& schedule) {
  Refusable<Kernel> kernel = lower(schedule.program());
  if (!kernel) return std::unexpected(failure_of(kernel.error()));
  return *std::move(kernel);
}

Fallible<remote::KernelPackage> package_of(const Schedule& schedule, const Cpu& cpu) {
  const Fallible<Kernel> kernel = kernel_of(schedule);
  if (!kernel) return std::unexpected(kernel.error());
  return remote::package_kernel(*kernel, cpu);
}

std::vector<Fallible<remote::KernelPackage>> build_all(std::span<const Space> spaces,
                                                       std::span<const Candidate> candidates,
                                                       const Platform& platform,
                                                       const Isolation& isolation) {
  return each_isolated<remote::KernelPackage>(isolation, candidates.size(), [&](size_t i) {
    const Candidate& candidate = candidates[i];
    return package_of(schedule_of(spaces[candidate.space], candidate, platform.target),
                      platform.cpu);
  });
}

}  // namespace tilesmith::tune
