// A job that is compiled for its target, and ready to run there.
#pragma once

#include <functional>

#include "cli/job/job.h"

namespace tilesmith::cli {

struct Runner {
  /// As `Executable::run`, on the job's inputs.
  std::function<const Arrays&(const std::function<void(size_t)>& after_call)> run;
  std::string device;  ///< Empty for a CPU.
  /// Runs once, and gives the milliseconds that it took, apart from the way to a worker.
  std::function<double()> time = {};
  /// After a run on a device, those of the kernels alone, by the device's clock. It may be empty.
  std::function<double()> time_kernels = {};
  std::vector<CompiledKernel> code = {};  ///< Each task's, if it was compiled into this process.
};

/// What may stand in for a CUDA device that is not there.
enum class StandIn : uint8_t { Nothing, Host };

/// `job` has its values, and outlives the result. Throws MissingDependency.
Runner runner_for(const Job& job, StandIn stand_in);

}  // namespace tilesmith::cli
