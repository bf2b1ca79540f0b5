// Native code for a task under its default schedule.
#pragma once

#include "driver/compile.h"
#include "ir/workload.h"

namespace tilesmith {

CompiledKernel compile_task(const Workload& task, Optimization optimization = Optimization::Full);

}  // namespace tilesmith
