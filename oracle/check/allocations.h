// What a kernel allocates, against what it uses.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "oracle/check/compilation.h"
#include "oracle/interpret/execution.h"

namespace tilesmith::oracle {

/// What one iteration of the loop in which the tensor lives is allocated, if it has any storage.
std::optional<int64_t> elements_in_one_copy(const Compilation& compilation, TensorName tensor);

/// Buffers with at least twice the elements of the box around what any one copy used. `usage` is
/// that of the finished kernel, and `limit` is the interpreter's.
std::vector<LooseBound> loose_bounds(const Compilation& compilation, std::span<const Usage> usage,
                                     const Arrays& inputs, int64_t limit);

}  // namespace tilesmith::oracle
