// What the annotation `prefetch_bytes` asks of a stage on a CPU.
#pragma once

#include <optional>

#include "ir/kernel.h"
#include "ir/site.h"

namespace tilesmith {

/// As the stage goes from its first iteration to its last, this goes at an even pace through the
/// largest constant that it reads, and the annotation's number of bytes ahead. So a constant that
/// is packed in the order of its use arrives while the part before it is still being used.
std::optional<Prefetch> prefetch_for(const Program& program,
                                     const std::set<TensorName>& precomputed, const Site& site);

}  // namespace tilesmith
