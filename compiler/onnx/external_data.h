// Tensors whose bytes are in a file beside the model.
#pragma once

#include <map>
#include <string>

#include "ir/array.h"

namespace tilesmith {

/// A tensor's `location`, and optionally its `offset` and `length`.
using ExternalData = std::map<std::string, std::string>;

/// The values that `entries` point to. Throws InputError if they are missing, short, or
/// outside the folder of `model_path`: a model may not read whatever file it likes.
Array read_external_data(const std::string& model_path, const ExternalData& entries, Type type,
                         const Shape& shape);

}  // namespace tilesmith
