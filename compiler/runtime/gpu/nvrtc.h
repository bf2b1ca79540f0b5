// NVIDIA's run-time compiler. It needs no GPU and no driver.
#pragma once

#include <string>
#include <vector>

#include "runtime/gpu/cuda.h"
#include "runtime/gpu/library.h"

namespace tilesmith {

class Nvrtc {
 public:
  /// Throws MissingDependency.
  Nvrtc();

  struct Output {
    CudaImages images;  ///< With no cubin for an architecture that is newer than this NVRTC.
    std::string log;    ///< With what `ptxas` says of each function.
  };

  /// For an architecture such as 87. Throws InternalError with the compiler's messages.
  Output compile(const std::string& source, int architecture) const;
  int oldest_architecture() const { return architectures_.front(); }

 private:
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const;

  Library library_;
  std::vector<int> architectures_;  ///< In rising order.
};

}  // namespace tilesmith
