#include "ir/case.h"

#include <algorithm>

#include "ir/sizes.h"
#include "ir/traverse.h"

namespace tilesmith {

bool fits_format_1(const Workload& workload) {
  return sizes_of(workload).empty() &&
         std::ranges::none_of(workload.tensors, [](const Tensor& tensor) {
           if (!tensor.definition) return false;
           bool is_newer = bool(tensor.definition->step);
           for_each_node(tensor.definition->value,
                         [&](Expr e) { is_newer = is_newer || is_bitwise(e.op()); });
           return is_newer;
         });
}

}  // namespace tilesmith
