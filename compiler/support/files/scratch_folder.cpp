#include "support/files/scratch_folder.h"

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "support/error.h"

namespace tilesmith {

static std::filesystem::path new_folder() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "tilesmith-XXXXXX";
  if (!error && mkdtemp(name.data()) != nullptr) return std::filesystem::absolute(name);
  throw DiskFault("cannot make the temporary folder " + name + ": " +
                  (error ? error.message() : strerror(errno)) +
                  ". Set TMPDIR to a folder that can be written");
}

ScratchFolder::ScratchFolder() : folder_(new_folder) {}

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const {
  return write(name, [&](std::ostream& file) { file << contents; });
}

std::string ScratchFolder::write(std::string_view name,
                                 const std::function<void(std::ostream&)>& fill) const {
  const std::filesystem::path place = path() / name;
  std::error_code error;
  if (name.contains('/')) std::filesystem::create_directories(place.parent_path(), error);
  std::ofstream file(place, std::ios::binary);
  fill(file);
  if (!file.flush()) {
    throw DiskFault("cannot write " + place.string() + ": " +
                    (error ? error.message() : strerror(errno)) +
                    ". Set TMPDIR to a folder with more room");
  }
  return place;
}

}  // namespace tilesmith
