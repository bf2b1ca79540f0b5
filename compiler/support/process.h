// Running another program, and a folder for it to work in.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>

namespace tilesmith {

struct Finished {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error together.
};

/// Looks for `command[0]` on the PATH. Nothing if it cannot be started.
std::optional<Finished> run_program(std::span<const std::string> command);

/// The path of one of Tilesmith's programs: it is in the `bin` beside this program's folder.
std::string companion_program(std::string_view name);

/// One of the folders that come with Tilesmith, such as `corpus`.
std::filesystem::path data_folder(std::string_view name);

/// A new folder, which goes with this. Throws MissingDependency if none can be made.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string operator/(std::string_view name) const { return path_ / name; }

  /// These return the new file's path. They throw MissingDependency if there is no room.
  std::string write(std::string_view name, std::string_view contents) const;
  std::string write(std::string_view name, const std::function<void(std::ostream&)>& fill) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tilesmith
