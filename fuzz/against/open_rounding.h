// Where ONNX leaves a runtime free to round in a way that no tolerance on values covers.
#pragma once

#include <optional>
#include <string>

#include "graph/model.h"

namespace tilesmith::fuzz {

/// The name of such a freedom in the last node of `onnx`, which makes the outputs of `imported`.
std::optional<std::string> open_rounding(const OnnxModel& onnx, const Model& imported,
                                         bool is_optimized);

}  // namespace tilesmith::fuzz
