// Gives each argument of each call a place in memory.
#pragma once

#include <span>

#include "driver/compiled_kernel.h"
#include "graph/model.h"
#include "graph/partition.h"
#include "runtime/plan.h"

namespace tilesmith {

/// For the tensors that pass between calls.
enum class MemoryReuse : uint8_t {
  ByLifetime,  ///< All are in one block, where those whose lifetimes are apart may overlap.
  Never,       ///< Each has a block of its own.
};

/// One with the model's sizes and ports, and no calls.
Plan plan_of_ports(const Model& model);

/// `modules` and `code` are each task's. Every call's `setup` runs now, and the plan keeps only the
/// constants that bodies read.
Plan plan_for_cpu(const Model& model, std::span<const TaskCall> calls,
                  std::span<const Module> modules, std::span<const CompiledKernel> code,
                  ThreadPool& pool, MemoryReuse reuse);

/// `modules` are each task's. What `setup` fills gets a block of its own, for the device or the
/// worker to fill.
Plan plan_for_device(const Model& model, std::span<const TaskCall> calls,
                     std::span<const Module> modules, MemoryReuse reuse = MemoryReuse::Never);

}  // namespace tilesmith
