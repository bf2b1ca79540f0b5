// Fixes the open dimensions of a model's inputs.
#pragma once

#include <vector>

#include "onnx/import.h"

namespace tilesmith {

struct FixedInput {
  std::string name;
  Type type;
  Shape shape;
};

/// The inputs that are given or have no default, in order. A symbol that one input fixes is fixed
/// for all. Throws InputError if `options` contradict the model, or leave a dimension open.
std::vector<FixedInput> fix_inputs(const OnnxModel& onnx, const ImportOptions& options);

/// Whether the type, the rank and each fixed extent are as declared.
bool fits(const OnnxInput& declared, Type type, const Shape& shape);
/// Throws InputError unless they are.
void require_as_declared(const OnnxInput& output, Type type, const Shape& shape);

}  // namespace tilesmith
