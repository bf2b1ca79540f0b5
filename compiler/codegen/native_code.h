// Machine code for a kernel. No LLVM header shows through this one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "ir/kernel.h"

namespace tilesmith {

/// How hard LLVM works. `Minimal` is for fuzzing, where compile time is most of the cost.
enum class Optimization : uint8_t { Minimal, Full };

/// Runs the iterations [begin, end) of a parallel loop.
using LoopBody = void (*)(void* closure, int64_t begin, int64_t end, int64_t worker);
using ParallelFor = void (*)(void* pool, LoopBody body, void* closure, int64_t count);
/// What `setup` and `body` compile to. Generated code needs nothing else but the C library.
using KernelEntry = void (*)(void* const* arguments, std::byte* workspace, ParallelFor parallel_for,
                             void* pool);

inline constexpr const char* setup_symbol = "tilesmith_setup";
inline constexpr const char* body_symbol = "tilesmith_body";

enum class CodeForm : uint8_t { Object, Assembly, Llvm };

/// For the host, with all its vector instructions.
std::string generate_code(const Kernel& kernel, Optimization optimization, CodeForm form);

struct LoadedCode {
  KernelEntry setup = nullptr;
  KernelEntry body = nullptr;
  std::shared_ptr<void> memory;  ///< The entries are valid while it lives.
};

/// Links an object file into this process.
LoadedCode load_object(const std::string& object);

}  // namespace tilesmith
