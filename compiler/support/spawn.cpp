#include "support/spawn.h"

#include <spawn.h>
#include <unistd.h>

namespace tilesmith {

std::expected<pid_t, int> spawn(std::vector<std::string> command, std::array<int, 3> streams,
                                ProcessGroup group) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int next = 0;
  for (const int stream : streams) {
    if (stream != next) posix_spawn_file_actions_adddup2(&actions, stream, next);
    ++next;
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, next);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (group == ProcessGroup::Own) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return std::unexpected(failure);
  return child;
}

}  // namespace tilesmith
