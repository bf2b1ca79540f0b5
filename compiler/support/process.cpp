#include "support/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include <cerrno>
#include "support/spawn.h"

namespace tilesmith {

std::optional<Finished> run_program(std::span<const std::string> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const auto child = spawn({command.begin(), command.end()}, {STDIN_FILENO, ends[1], ends[1]},
                           ProcessGroup::Shared);
  close(ends[1]);

  Finished finished;
  std::array<char, 4096> chunk{};
  for (ssize_t count = 0; (count = read(ends[0], chunk.data(), chunk.size())) != 0;) {
    if (count > 0) {
      finished.output.append(chunk.data(), count);
    } else if (errno != EINTR) {
      break;
    }
  }
  close(ends[0]);
  if (!child) return std::nullopt;

  int status = -1;
  while (waitpid(*child, &status, 0) < 0 && errno == EINTR) {
  }
  finished.succeeded = status == 0;
  return finished;
}

}  // namespace tilesmith
