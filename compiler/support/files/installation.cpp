#include "support/files/installation.h"

namespace tilesmith {

static std::filesystem::path prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string companion_program(std::string_view name) {
  return prefix() / "bin" / name;
}

std::filesystem::path data_folder(std::string_view name) {
  return prefix() / "share/tilesmith" / name;
}

}  // namespace tilesmith
