// What a kernel allocates, against what it uses.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "oracle/compilation.h"
#include "oracle/execution.h"

namespace tilesmith::oracle {

/// The elements in one copy of the tensor's buffer, if the kernel has one.
std::optional<int64_t> allocated_elements(const Kernel& kernel, TensorName tensor);

/// Buffers with at least twice the elements of the box around what any one copy used. `usage` is
/// that of the finished kernel, and `limit` is the interpreter's.
std::vector<LooseBound> loose_bounds(const Compilation& compilation, std::span<const Usage> usage,
                                     const Arrays& inputs, int64_t limit);

}  // namespace tilesmith::oracle
