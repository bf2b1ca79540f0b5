// A whole model, as one workload.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/onnx.h"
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

/// With a port for each input and output, under its own name.
Model whole_model(const Workload& workload);

/// By the model's names for its inputs.
struct ImportOptions {
  /// These fix open dimensions.
  std::map<std::string, Shape, std::less<>> shapes;
  /// So do these. Their values are not looked at, unless one decides a shape, as `Reshape`'s second
  /// input does. Such an input becomes a const, and is not among the model's inputs.
  Arrays inputs;
};

/// Defines each node as tensors. Only what decides a shape is folded; no pass has run. Throws
/// InputError, which names the file and the node.
Model import_model(const OnnxModel& onnx, const ImportOptions& options = {});

}  // namespace tilesmith
