#pragma once

#include "driver/compile.h"
#include "graph/partition.h"

namespace tilesmith {

/// Each under its tuned schedule or the default, and numbered so that they can be linked together.
/// Throws InputError if the target lacks a type that one uses.
std::vector<Module> compile_tasks(std::span<const Task> tasks, CompileOptions options = {},
                                  const std::function<void(size_t)>& before_task = {});

}  // namespace tilesmith
