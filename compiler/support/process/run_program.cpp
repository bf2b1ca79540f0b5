#include "support/process/run_program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <exception>

#include "support/process/spawn.h"

namespace tilesmith {

std::optional<Finished> run_program(std::span<const std::string> command,
                                    const std::function<void(std::string_view)>& take_output) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const int errors = memfd_create("errors", MFD_CLOEXEC);
  const auto child =
      spawn({command.begin(), command.end()},
            {STDIN_FILENO, ends[1], take_output ? errors : ends[1]}, ProcessGroup::Shared);
  close(ends[1]);

  Finished finished;
  std::exception_ptr failure;  // It waits until the program has ended, and tidied up after itself.
  std::string chunk(size_t{1} << 16U, '\0');
  for (ssize_t count = 0; (count = read(ends[0], chunk.data(), chunk.size())) != 0;) {
    if (count < 0 && errno != EINTR) break;
    if (count < 0 || failure) continue;
    const std::string_view piece(chunk.data(), count);
    try {
      take_output ? take_output(piece) : void(finished.output += piece);
    } catch (...) {
      failure = std::current_exception();
    }
  }
  close(ends[0]);
  int status = -1;
  while (child && waitpid(*child, &status, 0) < 0 && errno == EINTR) continue;
  // A host that ignores SIGCHLD, or reaps all children itself, leaves no status.
  const bool is_unknown = status == -1;
  finished.output += contents_of(errors);
  close(errors);
  if (failure) std::rethrow_exception(failure);
  if (!child) return std::nullopt;
  finished.succeeded = is_unknown ? finished.output.empty() : status == 0;
  return finished;
}

std::string contents_of(int descriptor) {
  std::string text(std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0), '\0');
  text.resize(std::max<ssize_t>(pread(descriptor, text.data(), text.size(), 0), 0));
  return text;
}

}  // namespace tilesmith
