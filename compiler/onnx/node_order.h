// The order in which a graph's nodes can run. The specification asks for one, but tools that edit
// graphs often just append their nodes.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "onnx/file.h"

namespace tilesmith {

/// Its inputs, and then the names that its subgraphs take from the graphs around them.
std::vector<std::string> names_read_by(const OnnxNode& node);
/// By any of `nodes`.
std::set<std::string> names_read_by(std::span<const OnnxNode> nodes);

/// Each node after those that it reads, and otherwise where it was. Throws InputError for a cycle.
std::vector<OnnxNode> in_running_order(std::vector<OnnxNode> nodes);

}  // namespace tilesmith
