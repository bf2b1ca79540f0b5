// The loads and stores of a kernel, as the index analyses take them.
#pragma once

#include <functional>

#include "analysis/region.h"
#include "ir/kernel.h"

namespace tilesmith {

struct TensorAccess {
  TensorName tensor;
  bool writes = false;
  Access access;
};

/// Each access in a statement that runs under the loops and the condition of `around`.
void for_each_access(Statement& statement, const Access& around,
                     const std::function<void(TensorAccess)>& visit);

}  // namespace tilesmith
