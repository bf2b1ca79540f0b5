#include "support/machine/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace tilesmith {

void prefer_huge_pages(void* block, size_t bytes) {
  constexpr size_t huge_page = size_t{2} << 20U;
  if (std::align(huge_page, huge_page, block, bytes) != nullptr)
    madvise(block, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace tilesmith
