// What an exported library knows of its model. Each library carries the runtime that reads its
// manifest, so this may change freely: only tilesmith.h is fixed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/kernel_entry.h"
#include "runtime/gpu/cuda.h"
#include "runtime/gpu/device_code.h"
#include "runtime/plan.h"
#include "support/machine/cpu.h"

namespace tilesmith {

struct Manifest {
  /// A part of the library's weights.
  struct Extent {
    int64_t offset = 0;
    int64_t bytes = 0;
  };
  struct Sample {
    std::optional<size_t> pinned;  ///< Among the constants.
    uint64_t seed = 0;
    Shape shape;
  };

  struct Gpu {
    Target::Kind kind = Target::Kind::Cuda;
    DeviceCode code;
    CudaImages images;  ///< For CUDA, in the place of the code's source.
  };

  std::string target;
  Cpu cpu;
  Plan plan;
  std::vector<Extent> constants;      ///< They stand for the plan's, which are not serialized.
  std::vector<Sample> samples;        ///< One for each input.
  std::vector<int64_t> sample_sizes;  ///< One for each of the plan's sizes.
  size_t kernels = 0;                 ///< Those in native code.
  std::optional<Gpu> gpu;
};

struct LibraryContents {
  const char* manifest;
  size_t manifest_bytes;
  std::byte* weights;
  const KernelEntry* bodies;
};

}  // namespace tilesmith

/// export/contents.cpp defines it for each library.
extern "C" const tilesmith::LibraryContents tilesmith_contents;
