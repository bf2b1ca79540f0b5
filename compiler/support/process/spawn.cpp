#include "support/process/spawn.h"

#include <spawn.h>
#include <unistd.h>

#include <csignal>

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
  sigset_t signals = {};
  posix_spawnattr_setsigmask(&attributes, &signals);
  // A host may ignore this one, and then the program could not wait for programs of its own.
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr int apart = POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK;
  posix_spawnattr_setflags(&attributes, group == ProcessGroup::Own ? POSIX_SPAWN_SETSIGDEF | apart
                                                                   : POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return std::unexpected(failure);
  return child;
}

}  // namespace tilesmith
