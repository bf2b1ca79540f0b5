// Tensors whose bytes are in a file beside the model.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tilesmith {

/// A tensor's `location`, and optionally its `offset` and `length`.
using ExternalData = std::map<std::string, std::string>;

/// The `size` bytes that `entries` point to. Throws InputError if they are missing, short, or
/// outside the folder of `model_path`: a model may not read whatever file it likes.
std::string read_external_data(const std::string& model_path, const ExternalData& entries,
                               int64_t size);

}  // namespace tilesmith
