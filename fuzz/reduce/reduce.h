// Reducers: each takes a case that fails to the smallest that it can find that fails alike.
#pragma once

#include <string>

#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// Shrinks steps, stages, axes, extents, expressions, types and inputs, and renames what is left.
std::string reduce_tile(std::string text, const StillFails& still_fails);

/// For an ONNX model: shrinks outputs, nodes, attributes, data and the extents of tensors.
std::string reduce_graph(std::string bytes, const StillFails& still_fails);

/// Removes lines, and then runs of bytes. It suits a case that need not parse.
std::string reduce_bytes(std::string text, const StillFails& still_fails);

}  // namespace tilesmith::fuzz
