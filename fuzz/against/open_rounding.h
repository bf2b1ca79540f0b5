// Where ONNX leaves a runtime free to round a step that cancellation then magnifies.
#pragma once

#include <optional>
#include <string>

#include "graph/model.h"
#include "onnx/file.h"

namespace tilesmith::fuzz {

struct OpenRounding {
  std::string name;
  /// How far an element may be off: a few roundings of a value of the usual size, which no outlier
  /// changes.
  double slack = 0;
};

/// Such a freedom in the last node of `onnx`, which makes its outputs.
std::optional<OpenRounding> open_rounding(const OnnxModel& onnx, const Arrays& inputs,
                                          bool is_optimized);

}  // namespace tilesmith::fuzz
