// `check --against`: one file in another compiler.
#pragma once

#include <filesystem>

#include "fuzz/target.h"

namespace tilesmith::cli {

struct CheckedAgainst {
  bool failed = false;
  std::string text;
  Json::Object json;
};

/// A `.tile` or `.arith` file, or an ONNX model or test folder. Throws InputError.
CheckedAgainst check_against(const std::filesystem::path& path, fuzz::Context& context);

}  // namespace tilesmith::cli
