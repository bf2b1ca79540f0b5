// From the contents of an ONNX file to a model.
#pragma once

#include "graph/model.h"
#include "onnx/file.h"

namespace tilesmith {

/// By the model's names for its inputs.
struct ImportOptions {
  /// These fix open dimensions. The others stay open.
  std::map<std::string, Shape, std::less<>> shapes;
  /// So do these. Their values are not looked at, unless one decides a shape, as `Reshape`'s second
  /// input does. Such an input becomes a const, and is not among the model's inputs.
  Arrays inputs;
  /// These fix or bound open dimensions, by the names that `open_dimensions` lists.
  std::map<std::string, Interval, std::less<>> dimensions = {};
};

/// Defines each node as tensors. Only what decides a shape is folded; no pass has run. Throws
/// InputError, which names the file and the node.
Model import_model(const OnnxModel& onnx, const ImportOptions& options = {});

}  // namespace tilesmith
