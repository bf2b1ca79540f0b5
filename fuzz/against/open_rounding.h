// Where ONNX leaves a runtime free to round in a way that no tolerance on values covers.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "graph/model.h"

namespace tilesmith::fuzz {

struct OpenRounding {
  std::string name;
  /// Whether the output's element at an offset may have any value.
  std::function<bool(int64_t)> covers = [](int64_t) { return false; };
  /// How far the others may be off. It shows where large terms cancel.
  double slack = 0;
};

/// Such a freedom in the last node of `onnx`, which makes its outputs.
std::optional<OpenRounding> open_rounding(const OnnxModel& onnx, const Arrays& inputs,
                                          bool is_optimized);

}  // namespace tilesmith::fuzz
