// Random ONNX graphs that are valid by construction.
#pragma once

#include "onnx/file.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// How often each operator is drawn.
enum class Mix : uint8_t {
  Networks,   ///< Those that the graph passes look for, most often.
  Operators,  ///< All about alike, and more for those that have many attributes.
};

/// A node that the importer refuses, or fails on, ends the graph and stays in it: that is a
/// finding.
OnnxModel generate_graph(Choices& choices, Mix mix = Mix::Networks);

/// Keeps the first nodes of `model`, and adds new ones. Open dimensions are fixed.
OnnxModel mutate_graph(Choices& choices, OnnxModel model, Mix mix = Mix::Networks);

/// Drops the inputs and the initializers that nothing reads, and the functions if none is called.
OnnxModel without_unread_tensors(OnnxModel model);

}  // namespace tilesmith::fuzz
