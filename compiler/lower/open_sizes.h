// The open sizes of a kernel.

#pragma once

#include "ir/kernel.h"
#include "ir/sizes.h"

namespace tilesmith {

/// Those that stand anywhere in it.
Sizes sizes_of(const Kernel& kernel);

/// Gives a kernel that has sizes the parameter that holds them.
void add_sizes_parameter(Kernel& kernel);

/// What the kernel does at these sizes, as one that has none, and whose extents are all constant.
/// It need not be lowered in full.
Kernel at_sizes(Kernel kernel, const SizeValues& values);

/// What a lowered kernel's code is called with, at these sizes.
struct KernelCall {
  KernelCall(const Kernel& kernel, const SizeValues& values);

  std::vector<Buffer> parameters;
  WorkspaceSize workspace;
  std::vector<int64_t> sizes;

  /// `inputs`, and the values of the parameter that holds the sizes.
  Arrays with_sizes(Arrays inputs) const;
};

}  // namespace tilesmith
