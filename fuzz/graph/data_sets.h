// Inputs for a graph, and the outputs that the reference gives for them.
#pragma once

#include <vector>

#include "oracle/test_folder.h"

namespace tilesmith::fuzz {

/// One in each style of values. An input's values follow from its name, type and shape, and so stay
/// as they are while the graph around it is reduced. Throws InputError for an open dimension.
std::vector<DataSet> generate_data_sets(const OnnxModel& onnx);

/// The middle of the range that each element may lie in. As in `check_model`, the reference takes
/// the imported graph after the passes that change rounding, and no others.
Arrays reference_outputs(const OnnxModel& onnx, const Arrays& inputs);

}  // namespace tilesmith::fuzz
