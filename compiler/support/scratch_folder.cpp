#include "support/scratch_folder.h"

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "support/error.h"

namespace tilesmith {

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
