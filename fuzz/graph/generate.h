// Random ONNX graphs that are valid by construction.
#pragma once

#include "graph/onnx.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// A case is a model's file, without external data. Throws InputError.
OnnxModel decode_case(std::string_view bytes);

/// A node that the importer refuses, or fails on, ends the graph and stays in it: that is a
/// finding.
OnnxModel generate_graph(Choices& choices);

/// Keeps the first nodes of `model`, and adds new ones.
OnnxModel mutate_graph(Choices& choices, OnnxModel model);

/// Drops the inputs and the initializers that nothing reads.
OnnxModel without_unread_tensors(OnnxModel model);

}  // namespace tilesmith::fuzz
