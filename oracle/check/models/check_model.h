// Runs the oracles on an ONNX model.
#pragma once

#include <span>

#include "graph/passes.h"
#include "oracle/check/check.h"
#include "oracle/check/models/test_folder.h"

namespace tilesmith {

/// Whether `model`, which was imported for the inputs `first`, is also the one for `other`.
bool serves(const Model& model, const Arrays& first, const Arrays& other);

/// Compiles the model as `run` does, anew wherever the shapes of `sets` change, and runs it on
/// each. Compares what it gives with the reference and with any stored outputs. Throws InputError.
Verdict check_model(const OnnxModel& onnx, std::span<const DataSet> sets,
                    const CheckOptions& options = {}, const GraphOptions& passes = {});

}  // namespace tilesmith
