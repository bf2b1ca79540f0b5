// Running another program.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

namespace tilesmith {

struct Finished {
  bool succeeded = false;
  std::string output;  ///< Standard error, and with it standard output unless that is taken.
};

/// Looks for `command[0]` on the PATH. Nothing if it cannot be started.
std::optional<Finished> run_program(std::span<const std::string> command,
                                    const std::function<void(std::string_view)>& take_output = {});

/// All that has been written to a file in memory.
std::string contents_of(int descriptor);

}  // namespace tilesmith
