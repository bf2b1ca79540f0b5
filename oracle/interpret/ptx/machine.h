// The PTX interpreter. It runs what NVRTC, nvcc or Triton made of a kernel, and so sees what their
// optimizers did to it. Each instruction's meaning is that of NVIDIA's "Parallel Thread Execution
// ISA" manual.
//
// Blocks run one after another, and a block's warps in turn from one barrier to the next. Every
// lane has its own place in the code. Those that are furthest behind go first, so lanes that took
// different branches meet again where the branches do. The shadow memory finds a race whatever the
// order was.
#pragma once

#include "oracle/interpret/ptx/program.h"
#include "runtime/gpu/device.h"

namespace tilesmith::oracle::ptx {

struct LaunchOptions {
  /// Of instructions that warps execute. Beyond it the launch throws OverLimit.
  int64_t limit = INT64_MAX;
  /// Only these blocks run. With none, all do.
  std::vector<int64_t> blocks = {};
};

/// `arguments` has the bits of each parameter. Throws a Fault, or CannotFollow.
Counts launch(const Program& program, const LaunchShape& shape, std::span<const uint64_t> arguments,
              Memory& memory, const LaunchOptions& options = {});

}  // namespace tilesmith::oracle::ptx
