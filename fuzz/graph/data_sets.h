// Inputs for a graph, and the outputs that the reference gives for them.
#pragma once

#include <span>
#include <vector>

#include "driver/inputs.h"
#include "onnx/import.h"
#include "oracle/check/models/test_folder.h"

namespace tilesmith::fuzz {

/// One in each style. An input's values follow from its name, type and shape, and so stay as they
/// are while the graph around it is reduced. Indices are in range, but for the extreme style.
/// `given` has the shapes and the values of some inputs. Dimensions that it leaves open get other
/// sizes in each set. Throws InputError.
std::vector<DataSet> generate_data_sets(const OnnxModel& onnx,
                                        std::span<const ValueStyle> styles = value_styles,
                                        const ImportOptions& given = {});

/// For a user's model, which expects inputs that mean something: reals and whole numbers, with
/// indices in range and other integers, which are mostly masks, 0 or 1. Open dimensions get two
/// choices of sizes.
std::vector<DataSet> plausible_data_sets(const OnnxModel& onnx, const ImportOptions& given = {});

/// Puts data sets among the model's initializers, so that a case is one file.
void embed_data_sets(OnnxModel& onnx, std::span<const DataSet> sets);
/// Takes them out again. A set keeps only the inputs that still fit the model.
std::vector<DataSet> take_data_sets(OnnxModel& onnx);

/// What a case runs on: those that it holds, with any gaps filled in; or else generated ones, in
/// `styles` unless the model is of a real network's size.
std::vector<DataSet> data_sets_of_case(OnnxModel& onnx,
                                       std::span<const ValueStyle> styles = value_styles);

/// The middle of the range that each element may lie in. As in `check_model`, the reference takes
/// the imported graph after the passes that change rounding, and no others. The model is imported
/// for these very inputs. Nothing if that fails, or the reference does not come to the end. Nor if
/// a loop with scan outputs takes no trips, since open dimensions may give those another shape.
std::optional<Arrays> reference_outputs(const OnnxModel& onnx, const Arrays& inputs);

}  // namespace tilesmith::fuzz
