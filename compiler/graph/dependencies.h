// Which tensors of a workload read which.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "ir/workload.h"

namespace tilesmith {

/// The other tensors that a definition reads, each once, in order of first appearance.
std::vector<TensorName> operands_of(const Tensor& tensor);

/// `value`, reading `to` wherever it reads `from`.
Expr with_tensor_renamed(Expr value, TensorName from, TensorName to);

/// The value of a definition that reduces nothing, at the element that `load` reads.
Expr value_at(const Definition& formula, Expr load);

/// How many tensors read each.
std::map<TensorName, int> reader_counts(const Workload& workload);

/// `roots`, and all that they read, directly or not.
std::set<TensorName> needed_for(const Workload& workload, std::set<TensorName> roots);

/// Drops the lets and consts that no output needs.
Workload without_dead_tensors(Workload workload);

}  // namespace tilesmith
