// The cases that paths on a command line stand for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tilesmith::cli {

bool is_model_folder(const std::filesystem::path& path);
/// Each file or ONNX test folder itself, and all that are in any other folder. Throws InputError.
std::vector<std::filesystem::path> cases_in(const std::vector<std::string>& paths);

}  // namespace tilesmith::cli
