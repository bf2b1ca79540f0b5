// A workload's definitions as plain loops, which no schedule and no pass has touched.
#pragma once

#include <functional>

#include "ir/workload.h"
#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle {

/// Gives the words of an input or a const.
using WordSource = std::function<Array(const Tensor&)>;

/// The words of each output. It keeps a tensor only for as long as something is yet to read it, and
/// adds expressions to the workload's arena. Throws CannotFollow.
Arrays run_plainly(const Workload& workload, const Algebra& algebra, const WordSource& source,
                   int threads);

/// Likewise on numbers. Each element is one of the values that the language permits.
Arrays plain_values(const Workload& workload, const Arrays& inputs, int threads);

}  // namespace tilesmith::oracle
