#include "graph/model.h"
#include <fmt/core.h>
#include "ir/limits.h"
#include "support/error.h"

namespace tilesmith {

std::vector<Axis> axes_over(Arena& arena, char letter, const Shape& extents) {
  if (extents.size() > max_rank) {
    throw InputError(
        fmt::format("a rank of {} is not supported: the most is {}", extents.size(), max_rank));
  }
  element_count(extents);
  std::vector<Axis> axes;
  for (const int64_t extent : extents) {
    axes.push_back({arena.var(fmt::format("{}{}", letter, axes.size())), extent});
  }
  return axes;
}

Model whole_model(const Workload& workload) {
  Model model = {.workload = workload};
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Input) model.inputs.push_back({tensor.name.str(), tensor.name});
    if (tensor.role == Role::Output) model.outputs.push_back({tensor.name.str(), tensor.name});
  }
  return model;
}

}  // namespace tilesmith
