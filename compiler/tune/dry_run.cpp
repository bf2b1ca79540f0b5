#include "tune/dry_run.h"

#include "driver/device_kernel.h"
#include "tune/search/build.h"

namespace tilesmith::tune {

std::vector<DryTask> dry_run(std::span<const Task> tasks, const TuneOptions& options,
                             FailureLog& failures,
                             const std::function<void(const DryTask&)>& on_task) {
  const Platform& platform = options.freedom.platform;
  std::optional<Nvrtc> nvrtc;
  const auto compile = [&](const std::string& source) {
    compile_cuda(source, platform.target, *nvrtc);
  };
  if (platform.target.kind == Target::Kind::Cuda) {
    nvrtc.emplace();
    compile("");  // It is slow to start, and so starts once for all the processes to come.
  }

  std::vector<DryTask> done;
  for (const Task& task : tasks) {
    DryTask& counts = done.emplace_back(task.name);
    Search search(spaces_of(task.workload, options.freedom, options.own_schedule), platform,
                  mix(options.seed, done.size()));
    search.on_failure = [&](const Candidate& candidate, const Failure& failure) {
      ++counts.drawn;
      failures.add(failure, task.name, platform.target, search.spaces()[candidate.space].workload,
                   candidate.trace);
    };
    const std::vector<Candidate> candidates = search.propose(options.trials.value(), nullptr);
    const auto built = each_isolated<bool>(candidates.size(), [&](size_t i) -> Fallible<bool> {
      const Space& space = search.spaces()[candidates[i].space];
      const auto code = package_of(space.workload, trace_of(space, candidates[i]), platform);
      if (!code) return std::unexpected(code.error());
      if (nvrtc) compile(code->package.device_code->source);
      return true;
    });
    for (size_t i = 0; i < built.size(); ++i) {
      if (built[i]) {
        ++counts.drawn;
        ++counts.valid;
      } else {
        search.on_failure(candidates[i], built[i].error());
      }
    }
    on_task(counts);
  }
  return done;
}

}  // namespace tilesmith::tune
