// How a kernel's native code is called: what codegen and the runtime agree on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace tilesmith {

/// Runs the iterations [begin, end) of a parallel loop.
using LoopBody = void (*)(void* closure, int64_t begin, int64_t end, int64_t worker);
using ParallelFor = void (*)(void* pool, LoopBody body, void* closure, int64_t count);
/// What `setup` and `body` compile to. Generated code needs nothing else but the C library.
using KernelEntry = void (*)(void* const* arguments, std::byte* workspace, ParallelFor parallel_for,
                             void* pool);

inline std::string setup_symbol(size_t kernel) {
  return "tilesmith_setup_" + std::to_string(kernel);
}
inline std::string body_symbol(size_t kernel) {
  return "tilesmith_task_" + std::to_string(kernel);
}

}  // namespace tilesmith
