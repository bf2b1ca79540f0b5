#include "cli/reproducer.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "support/error.h"
#include "support/files.h"
#include "support/shell.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

/// `argument`, with the file that it names (whole, or after `NAME=`) copied into `folder`. Models
/// stay where they are: they are large, and may have data files beside them.
std::string with_file_copied(const std::string& argument, const fs::path& folder) {
  std::error_code error;
  const size_t start = fs::exists(argument, error) ? 0 : argument.rfind('=') + 1;
  const fs::path file = argument.substr(start);
  const std::string kind = extension_of(file);
  if (kind != ".tile" && kind != ".rules" && kind != ".npy") return argument;
  if (!fs::is_regular_file(file, error)) return argument;
  const fs::path copy = folder / file.filename();
  return fs::copy_file(file, copy, error) ? argument.substr(0, start) + copy.string() : argument;
}

}  // namespace

std::string save_reproducer(const std::vector<std::string>& arguments, std::string_view failure) {
  std::error_code error;
  std::string folder = fs::temp_directory_path(error) / "tilesmith-error-XXXXXX";
  if (error || mkdtemp(folder.data()) == nullptr) {
    throw InputError("cannot make a temporary folder");
  }
  std::string line = shell_word(fs::read_symlink("/proc/self/exe", error).string());
  for (const std::string& argument : arguments) {
    line += " " + shell_word(with_file_copied(argument, folder));
  }
  const std::string script = folder + "/reproduce.sh";
  write_file(script, fmt::format("#!/bin/sh\n# {}\ncd {} && exec {}\n",
                                 failure.substr(0, failure.find('\n')),
                                 shell_word(fs::current_path(error).string()), line));
  fs::permissions(script, fs::perms::owner_exec, fs::perm_options::add, error);
  return script;
}

}  // namespace tilesmith::cli
