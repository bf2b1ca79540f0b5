// CUDA C++ or OpenCL C for lowered kernels.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/kernel.h"

namespace tilesmith {

/// One launch, as a function of the source.
struct GpuFunction {
  std::string name;
  Grid grid;
  int64_t dynamic_shared_bytes = 0;  ///< What the launch must provide.
  /// Its arguments, by their places among the kernel's parameters. The place after the last of
  /// those stands for the workspace.
  std::vector<size_t> arguments;
};

struct GpuFunctions {
  std::vector<GpuFunction> setup;
  std::vector<GpuFunction> body;
};

/// One translation unit. It can hold many kernels, since a compiler's start costs more than a small
/// kernel does. It includes no header.
class GpuSource {
 public:
  explicit GpuSource(Target::Kind language);
  GpuSource(GpuSource&&) noexcept;
  ~GpuSource();

  GpuFunctions add(const Kernel& kernel);
  std::string text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesmith
