// Starting a program on given descriptors.
#pragma once

#include <sys/types.h>

#include <array>
#include <expected>
#include <string>
#include <vector>

namespace tilesmith {

/// Neither kind dies of Ctrl-C before its parent has seen to that: a program in a `Shared` group
/// blocks the signals that the calling thread does, and the terminal sends none to another group.
enum class ProcessGroup : bool { Shared, Own };

/// `streams` become its standard input, output and error, and it inherits no others. Looks for
/// `command[0]` on the PATH. The error is an `errno`.
std::expected<pid_t, int> spawn(std::vector<std::string> command, std::array<int, 3> streams,
                                ProcessGroup group);

}  // namespace tilesmith
