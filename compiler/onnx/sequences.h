// Sequences of tensors, as far as they fold away.
#pragma once

#include <vector>

#include "onnx/file.h"

namespace tilesmith {

/// Drops each `SplitToSequence`. A `SequenceAt` that reads one gets that node's attributes and its
/// two inputs, and then its own position. Throws InputError for any other use of a sequence.
std::vector<OnnxNode> without_sequences(const std::vector<OnnxNode>& graph,
                                        const std::vector<std::string>& outputs);

}  // namespace tilesmith
