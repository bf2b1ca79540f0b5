// Tilesmith's own CUDA kernels, as NVRTC has optimized them, in the PTX interpreter.
#pragma once

#include "codegen/gpu/source.h"
#include "lower/open_sizes.h"
#include "oracle/interpret/ptx/machine.h"

namespace tilesmith::oracle {

class PtxCode {
 public:
  explicit PtxCode(std::string_view text);

  /// Watches every access. Throws OverLimit or CannotFollow.
  Execution run(const Kernel& kernel, const GpuFunctions& functions, const SizeValues& sizes,
                const Arrays& tensors);

  struct Estimate {
    std::string function;
    int64_t blocks = 0;
    int64_t threads = 0;
    int64_t sampled_blocks = 0;
    ptx::Counts counts;  ///< Scaled up to all the blocks.
  };

  /// For each launch of the body, from a sample of its blocks. A tensor that `tensors` lacks holds
  /// zeros. Throws a Fault, or CannotFollow.
  std::vector<Estimate> estimate(const Kernel& kernel, const GpuFunctions& functions,
                                 const SizeValues& sizes, const Arrays& tensors);

 private:
  Arrays outputs_of(const Kernel& kernel, const GpuFunctions& functions, const KernelCall& call,
                    const Arrays& inputs, ptx::Memory& memory);
  ptx::Counts launch(const DeviceLaunch& launch, const LaunchShape& shape,
                     std::span<const ptx::Address> buffers, ptx::Memory& memory,
                     const ptx::LaunchOptions& options);

  ptx::Module module_;
  std::map<std::string, ptx::Program> programs_;
};

}  // namespace tilesmith::oracle
