// Runs the oracles on an ONNX model.
#pragma once

#include <span>

#include "graph/passes.h"
#include "oracle/check/check.h"
#include "oracle/check/models/test_folder.h"

namespace tilesmith {

bool has_open_dimension(const OnnxInput& input);

using Importer = decltype(CheckOptions::import);

/// The model as `compile` has it, with its dimensions open and no input's values known, if it then
/// takes `inputs`. Otherwise they fix its shapes, and the verdict says why. Throws InputError.
Model import_for(const OnnxModel& onnx, const Arrays& inputs, const Importer& import,
                 Verdict& verdict);

/// Whether `model`, which was imported for the inputs `first`, is also the one for `other`.
bool serves(const Model& model, const Arrays& first, const Arrays& other);

/// Compiles the model, anew only for a set that the code so far does not serve, and runs it on
/// each. Compares what it gives with the reference and with any stored outputs. Throws InputError.
Verdict check_model(const OnnxModel& onnx, std::span<const DataSet> sets,
                    const CheckOptions& options = {}, const GraphOptions& passes = {});

}  // namespace tilesmith
