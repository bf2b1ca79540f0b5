// `check --against`: one case in another compiler.
#pragma once

#include <filesystem>

#include "cli/cases/verdict.h"
#include "fuzz/target.h"

namespace tilesmith::cli {

/// The context has an adapter. Throws InputError and MissingDependency.
Checked check_against(const std::filesystem::path& path, fuzz::Context& context);

}  // namespace tilesmith::cli
