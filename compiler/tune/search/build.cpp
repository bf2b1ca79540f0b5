#include "tune/search/build.h"

#include "ir/text/parse.h"

namespace tilesmith::tune {

Trace trace_of(const Space& space, const Candidate& candidate) {
  return parse_trace(*space.workload.arena, candidate.trace);
}

Fallible<remote::KernelPackage> package_of(const Workload& workload,
                                           const std::optional<Trace>& trace,
                                           const Platform& platform) {
  const auto module = compile(workload, trace, compile_options(platform.target, platform.cpu));
  if (module) return remote::package_kernel(*module, platform.sizes);
  const auto& [refusal, step] = module.error();
  invariant(!step, "a printed trace does not replay: " + refusal.reason);
  return std::unexpected(failure_of(refusal));
}

Program program_of(const Workload& workload, const std::optional<Trace>& trace,
                   const Platform& platform) {
  const auto options =
      compile_options(platform.target, platform.cpu, CompileOptions::Goal::Schedule);
  return accepted(compile(workload, trace, options)).schedule.program();
}

std::vector<Fallible<remote::KernelPackage>> build_all(std::span<const Space> spaces,
                                                       std::span<const Candidate> candidates,
                                                       const Platform& platform) {
  return each_isolated<remote::KernelPackage>(candidates.size(), [&](size_t i) {
    const Space& space = spaces[candidates[i].space];
    return package_of(space.workload, trace_of(space, candidates[i]), platform);
  });
}

}  // namespace tilesmith::tune
