#include "support/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "support/error.h"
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

static std::filesystem::path prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string companion_program(std::string_view name) {
  return prefix() / "bin" / name;
}

std::filesystem::path data_folder(std::string_view name) {
  return prefix() / "share/tilesmith" / name;
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "tilesmith-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    throw MissingDependency(
        "cannot make a temporary folder: " + (error ? error.message() : strerror(errno)) +
        ". Set TMPDIR to a folder that can be written");
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const {
  return write(name, [&](std::ostream& file) { file << contents; });
}

std::string ScratchFolder::write(std::string_view name,
                                 const std::function<void(std::ostream&)>& fill) const {
  const std::string path = *this / name;
  std::ofstream file(path, std::ios::binary);
  fill(file);
  if (!file.flush()) {
    throw MissingDependency("cannot write " + path + ": " + strerror(errno) +
                            ". Set TMPDIR to a folder with more room");
  }
  return path;
}

}  // namespace tilesmith
