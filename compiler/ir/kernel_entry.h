// How a kernel's native code is called: what codegen and the runtime agree on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilesmith {

/// Runs the iterations [begin, end) of a parallel loop.
using LoopBody = void (*)(void* closure, int64_t begin, int64_t end, int64_t worker);
using ParallelFor = void (*)(void* pool, LoopBody body, void* closure, int64_t count);
/// What `setup` and `body` compile to. Generated code needs nothing else but the C library.
using KernelEntry = void (*)(void* const* arguments, std::byte* workspace, ParallelFor parallel_for,
                             void* pool);

}  // namespace tilesmith
