// What needs nothing but consts, and so can run when compiling.
#pragma once

#include <set>

#include "ir/site.h"

namespace tilesmith {

/// Such a tensor has to wait for the inputs, even if it reads none.
bool depends_on_sizes(const Definition& definition);

/// Whether a tensor that is computed from consts of `source_elements` in all should be stored. One
/// that is larger must save a reduction or a costly function: a broadcast is quicker made than
/// read.
bool is_worth_storing(const Definition& definition, double source_elements);

/// The let tensors that are worth it, and are written by outermost nests of such tensors alone.
std::set<TensorName> precomputed_tensors(const Program& program);

}  // namespace tilesmith
