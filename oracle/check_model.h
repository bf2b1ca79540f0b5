// Runs the oracles on an ONNX model.
#pragma once

#include <span>
#include <string>

#include "graph/passes.h"
#include "oracle/check.h"
#include "oracle/test_folder.h"

namespace tilesmith {

/// Compiles the model as `run` does, anew wherever the shapes of `sets` change, and runs it on
/// each. Compares what it gives with the reference and with any stored outputs. Throws InputError.
Verdict check_model(const OnnxModel& onnx, std::span<const DataSet> sets,
                    const CheckOptions& options = {}, const GraphOptions& passes = {});

/// Likewise, for the model in a file and each data set beside it.
Verdict check_model(const std::string& model_path, const CheckOptions& options = {},
                    const GraphOptions& passes = {});

}  // namespace tilesmith
