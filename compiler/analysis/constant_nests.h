// Which outermost nests need nothing but consts, and so can run when compiling.
#pragma once

#include <set>

#include "ir/site.h"

namespace tilesmith {

/// The let tensors that such nests write. No other nest writes them.
std::set<TensorName> precomputed_tensors(const Program& program, std::span<const Site> sites);

}  // namespace tilesmith
