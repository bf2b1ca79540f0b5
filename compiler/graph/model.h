// A whole model, as one workload.
#pragma once

#include <string>
#include <vector>

#include "ir/workload.h"
#include "runtime/index_range.h"

namespace tilesmith {

/// The model's name for a tensor may be any text, so the workload has a name of its own for it.
struct Port {
  std::string name;
  TensorName tensor;
};

/// An output of the workload that has no port: the `distance_of` a gather's farthest index.
struct IndexCheck {
  TensorName farthest;
  IndexRange range;
};

struct Model {
  Workload workload;  ///< Every const has its values.
  std::vector<Port> inputs;
  std::vector<Port> outputs;  ///< Each has a tensor of its own, even if its name comes twice.
  std::vector<IndexCheck> index_checks = {};
  /// Whether the tensors that pass between tasks share memory, where their lifetimes allow.
  bool shares_memory = true;
};

/// One axis for each extent, named `i0`, `i1`, ... after `letter`.
std::vector<Axis> axes_over(Arena& arena, char letter, const Shape& extents);

/// With a port for each input and output, under its own name.
Model whole_model(const Workload& workload);

}  // namespace tilesmith
