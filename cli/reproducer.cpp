#include "cli/reproducer.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "support/error.h"
#include "support/files/reading.h"
#include "support/files/writing.h"
#include "support/process/shell.h"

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

const fs::path& users_temporary_folder() {
  std::error_code absent;
  static const fs::path folder = fs::absolute(fs::temp_directory_path(absent), absent);
  return folder;
}

std::string save_reproducer(const std::vector<std::string>& arguments, std::string_view failure) {
  Temporary folder([] {
    std::string name = users_temporary_folder() / "tilesmith-error-XXXXXX";
    if (users_temporary_folder().empty() || mkdtemp(name.data()) == nullptr)
      throw MissingDependency("cannot make a temporary folder");
    return name;
  });
  std::error_code error;
  std::string line = shell_word(fs::read_symlink("/proc/self/exe", error).string());
  for (const std::string& argument : arguments) {
    line += " " + shell_word(with_file_copied(argument, folder.path()));
  }
  const std::string script = folder.path() / "reproduce.sh";
  Writes writes;
  writes.put(script, fmt::format("#!/bin/sh\n# {}\ncd {} && exec {}\n",
                                 failure.substr(0, failure.find('\n')),
                                 shell_word(fs::current_path(error).string()), line));
  writes.make_executable(script);
  writes.commit();
  folder.keep();
  return script;
}

}  // namespace tilesmith::cli
