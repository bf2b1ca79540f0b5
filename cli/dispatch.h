// From a command line to an exit code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace tilesmith::cli {

/// Runs the one of `table` that `arguments` name first, and prints its outcome or its error.
Exit dispatch(const std::vector<Command>& table, const std::vector<std::string>& arguments);

/// Runs `work`, and prints its outcome or its error, if it has one.
std::optional<Exit> conclude(const std::vector<std::string>& arguments,
                             const std::function<std::optional<Outcome>()>& work);

/// Saves what reproduces a fault in Tilesmith, and says where.
Exit report_internal_error(const std::vector<std::string>& arguments, std::string_view what);

}  // namespace tilesmith::cli
