// An ONNX graph as text, for people.
#pragma once

#include "onnx/file.h"

namespace tilesmith::fuzz {

/// A line for each input, initializer and node, as in `y = Softmax(x, axis=1)`.
std::string listing_of(const OnnxModel& model);

}  // namespace tilesmith::fuzz
