// Running another program.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace tilesmith {

struct Finished {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error together.
};

/// Looks for `command[0]` on the PATH. Nothing if it cannot be started.
std::optional<Finished> run_program(std::span<const std::string> command);

}  // namespace tilesmith
