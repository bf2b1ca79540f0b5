// A workload in other words, so that it gets the same fingerprints as another way of writing it.
#pragma once

#include <functional>

#include "ir/workload.h"

namespace tilesmith::oracle {

/// Each load of a let that `is_wanted`, and that is no reduction, gives way to its definition.
/// What is known of an integer's range does not outlast a store, so two programs must store alike.
Workload with_inlined(Workload workload, const std::function<bool(const Tensor&)>& is_wanted);

/// Small lets are inlined, and a float that is widened and narrowed again is itself.
Workload in_normal_form(Workload workload);

/// Sums that are added up become one sum, and likewise for other reducers. The result may round in
/// more ways than the workload. Nothing if there are none.
std::optional<Workload> with_joined_reductions(Workload workload);

/// `exp(a - b)` is `exp(a) / exp(b)`, and so on. That holds only over the reals.
Workload with_split_exponentials(Workload workload);

/// With the same meaning, in `arena`, and with loads of the tensors that `renamed` gives.
Definition copied(const Definition& definition, Arena& arena,
                  const std::function<TensorName(TensorName)>& renamed);

/// Whether the outputs are defined alike all the way down to the inputs, but for the names of lets
/// and of consts that list their values.
bool are_written_alike(const Workload& a, const Workload& b, uint64_t seed);

}  // namespace tilesmith::oracle
