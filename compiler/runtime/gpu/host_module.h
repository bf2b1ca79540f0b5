// CUDA text, compiled by the host's C++ compiler and run with a fiber for each thread.
#pragma once

#include <memory>
#include <string>

#include "runtime/gpu/device.h"

namespace tilesmith {

enum class HostBuild : uint8_t {
  Watchful,  ///< Not optimized. Undefined behaviour stops the process.
  Fast,
};

class HostModule {
 public:
  /// Throws MissingDependency if there is no compiler.
  HostModule(const std::string& source, HostBuild build);

  /// `arguments` are as `cuLaunchKernel` takes them: the place of each pointer.
  void launch(const std::string& function, const LaunchShape& shape, void** arguments) const;

 private:
  std::shared_ptr<void> library_;
};

}  // namespace tilesmith
