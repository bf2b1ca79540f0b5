// The one kind of sum in which the language lets a subnormal result count as zero.
#pragma once

#include <functional>

#include "ir/workload.h"

namespace tilesmith::oracle {

/// Whether `term` multiplies two bf16 whose subnormals the program has flushed. A schedule may
/// inline lets, so this looks through them, by `tensor_named`.
bool multiplies_flushed_factors(Expr term,
                                const std::function<const Tensor&(TensorName)>& tensor_named);

}  // namespace tilesmith::oracle
