// Code for a task, under its tuned schedule or the default.
#pragma once

#include "driver/compile.h"
#include "graph/partition.h"
#include "schedule/schedule.h"

namespace tilesmith {

/// Under its default schedule. Throws InputError if the target lacks a type that it uses.
Kernel default_kernel(const Workload& workload, const Target& target,
                      const Cpu& cpu = native_cpu());

CompiledKernel compile_task(const Workload& task, Optimization optimization = Optimization::Full);

Schedule schedule_of(const Task& task, const Target& target, const Cpu& cpu = native_cpu());

/// Throws InputError if the target lacks a type that the task uses.
Kernel kernel_of(const Task& task, const Target& target, const Cpu& cpu = native_cpu());

}  // namespace tilesmith
