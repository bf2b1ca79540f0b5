// Inputs for a graph, and the outputs that the reference gives for them.
#pragma once

#include <vector>

#include "oracle/test_folder.h"

namespace tilesmith::fuzz {

/// One in each style of values. An input's values follow from its name, type and shape, and so stay
/// as they are while the graph around it is reduced. Throws InputError for an open dimension.
std::vector<DataSet> generate_data_sets(const OnnxModel& onnx);

/// From the graph as it is imported: the middle of the range that each element may lie in.
Arrays reference_outputs(const OnnxModel& onnx, const Arrays& inputs);

}  // namespace tilesmith::fuzz
