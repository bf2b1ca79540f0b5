#include "cli/command.h"

namespace tilesmith::cli {

std::vector<Command> commands() {
  // clang-format off
  return {
  };
  // clang-format on
}

}  // namespace tilesmith::cli
