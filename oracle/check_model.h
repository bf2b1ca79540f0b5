// Runs the oracles on a folder in ONNX's test layout: `model.onnx`, and `test_data_set_N/` with
// `input_K.pb` and `output_K.pb`.
#pragma once

#include <string>

#include "oracle/check.h"

namespace tilesmith {

/// Compiles and runs the model as `run` does, on each data set beside it, and compares what it
/// gives with the reference and with the stored outputs. The target is that of
/// `options.schedule`. Throws InputError.
Verdict check_model(const std::string& model_path, CheckOptions options = {});

}  // namespace tilesmith
