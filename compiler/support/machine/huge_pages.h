// Large tensors on large pages, where a walk through them misses the TLB 512 times less often.
#pragma once

#include <cstddef>

namespace tilesmith {

/// Only a hint, which counts for the parts of the block that have not been touched yet.
void prefer_huge_pages(void* block, size_t bytes);

}  // namespace tilesmith
