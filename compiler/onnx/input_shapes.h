// The shapes of a model's inputs, as the file declares them and the user fixes them.
#pragma once

#include <vector>

#include "onnx/import.h"
#include "onnx/shapes/extent.h"

namespace tilesmith {

/// Their symbols. One that has none goes by its input and its axis, as in `images.0`.
std::vector<std::string> open_dimensions(const OnnxModel& onnx);

struct ShapedInput {
  std::string name;
  Type type;
  std::vector<Dimension> shape;  ///< Each that is open has a name from `open_dimensions`.
};

/// The inputs that are given or have no default, in order. A symbol that one input fixes is fixed
/// for all. Throws InputError if `options` contradict the model, or leave a rank open.
std::vector<ShapedInput> shaped_inputs(const OnnxModel& onnx, const ImportOptions& options);

struct FixedInput {
  std::string name;
  Type type;
  Shape shape;
};

/// Likewise, and also throws if they leave a dimension open.
std::vector<FixedInput> fix_inputs(const OnnxModel& onnx, const ImportOptions& options);

/// Whether the type, the rank and each fixed extent are as declared.
bool fits(const OnnxInput& declared, Type type, const Shape& shape);
/// Throws InputError unless they are. An open extent passes: files whose inputs were opened after
/// their export often keep the old outputs.
void require_as_declared(const OnnxInput& output, Type type, const Extents& shape);

}  // namespace tilesmith
