// An NVIDIA GPU, through the CUDA driver API.
#pragma once

#include "runtime/gpu/device.h"

namespace tilesmith {

/// Code that was compiled ahead of time, for an architecture such as 87.
struct CudaImages {
  int architecture = 0;
  std::string cubin;  ///< For the GPUs of its generation. It may be empty.
  std::string ptx;    ///< For it and all later ones.
};

/// The first device. Throws MissingDependency.
std::unique_ptr<Device> open_cuda_device();
/// Likewise, but it needs no NVRTC: whatever it is to build, it loads one of `images`.
std::unique_ptr<Device> open_cuda_device_for(CudaImages images);

}  // namespace tilesmith
