#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

namespace tilesmith {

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
