// `bench --simulate`: what a job's CUDA kernels do, as counts from the PTX interpreter.
#pragma once

#include "cli/command.h"
#include "cli/job/job.h"

namespace tilesmith::cli {

/// `job` has its values. Throws InputError unless it is for CUDA, and MissingDependency.
Outcome simulate(const Job& job, const Console& console);

}  // namespace tilesmith::cli
