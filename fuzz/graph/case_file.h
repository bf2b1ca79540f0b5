// A model's case is one ONNX file, with no external data. It may hold its own data sets.
#pragma once

#include <filesystem>

#include "onnx/file.h"

namespace tilesmith::fuzz {

/// Throws InputError.
OnnxModel decode_case(std::string_view bytes);

/// A user's model as a case, with its external data and the data sets beside it. Throws InputError.
std::string case_of_model(const std::filesystem::path& file);

}  // namespace tilesmith::fuzz
