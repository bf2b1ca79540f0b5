#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

#include "support/files/temporary.h"

namespace tilesmith {

/// A new folder, which goes with this. Throws DiskFault if none can be made.
class ScratchFolder {
 public:
  ScratchFolder();

  const std::filesystem::path& path() const { return folder_.path(); }
  std::string operator/(std::string_view name) const { return path() / name; }

  /// These return the file's path. They throw DiskFault if there is no room.
  std::string write(std::string_view name, std::string_view contents) const;
  std::string write(std::string_view name, const std::function<void(std::ostream&)>& fill) const;

 private:
  Temporary folder_;
};

}  // namespace tilesmith
