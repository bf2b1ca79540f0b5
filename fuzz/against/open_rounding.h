// Where ONNX leaves a runtime free to round in a way that no tolerance on values covers.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "graph/model.h"

namespace tilesmith::fuzz {

struct OpenRounding {
  std::string name;
  /// Whether it bears on the output's element at an offset.
  std::function<bool(int64_t)> covers;
};

/// Such a freedom in the last node of `onnx`, which makes the outputs of `imported`.
std::optional<OpenRounding> open_rounding(const OnnxModel& onnx, const Model& imported,
                                          bool is_optimized);

/// How far any output may be off if the last node interpolates, since it may compute its places in
/// f32. That shows where two neighbours cancel. 0 for any other node.
double interpolation_slack(const OnnxModel& onnx, const Arrays& inputs);

}  // namespace tilesmith::fuzz
