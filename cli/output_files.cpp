#include "cli/output_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "runtime/npy.h"
#include "support/error.h"
#include "support/files.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

/// Different names get different files: `%~` is in no name that is not cut.
std::string file_name(const std::string& name, size_t number) {
  constexpr size_t longest = 200;
  std::string stem;
  for (const unsigned char c : name) {
    const bool is_special =
        c == '/' || c == '\\' || c == '%' || c < ' ' || c == '\x7f' || (c == '.' && stem.empty());
    stem += is_special ? fmt::format("%{:02X}", c) : std::string(1, static_cast<char>(c));
  }
  if (stem.size() > longest) stem = fmt::format("{}%~{}", stem.substr(0, longest), number);
  return stem + ".npy";
}

}  // namespace

std::map<std::string, std::string> write_outputs(const std::string& folder, const Arrays& outputs) {
  std::map<std::string, std::string> paths;
  // No output takes its name until all are written.
  const fs::path drafts = fs::path(folder) / fmt::format(".tilesmith-{}", getpid());
  std::error_code error;
  try {
    fs::create_directories(drafts);
    for (const auto& [name, values] : outputs) {
      const fs::path path = fs::path(folder) / file_name(name, paths.size());
      if (fs::is_directory(path)) {
        throw InputError(fmt::format("cannot write {}: it is a folder", path.string()));
      }
      write_file(drafts / path.filename(), encode_npy(values));
      paths.emplace(name, path);
    }
    for (const auto& [name, path] : paths) fs::rename(drafts / fs::path(path).filename(), path);
    fs::remove(drafts);
  } catch (const fs::filesystem_error& failure) {
    fs::remove_all(drafts, error);
    throw InputError(fmt::format("cannot write to {}: {}", folder, failure.code().message()));
  } catch (...) {
    fs::remove_all(drafts, error);
    throw;
  }
  return paths;
}

}  // namespace tilesmith::cli
