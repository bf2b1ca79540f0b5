// Replacing a file in one step: a reader sees the old file or the new one, never a part.
#pragma once

#include <string>
#include <string_view>

namespace tilesmith {

/// A file beside the one that it is to replace, which is removed unless it is committed. A link
/// stays a link, and the file keeps its permissions. Failures are InputErrors.
class Draft {
 public:
  /// Makes the folder if need be.
  explicit Draft(const std::string& path);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  /// For another program to write to.
  const std::string& file() const { return draft_; }
  void write(std::string_view contents) const;
  void commit() const;

 private:
  std::string named_;
  std::string replaced_;
  std::string draft_;
};

/// Throws InputError unless `path` is a plain file or nothing, in a folder that can be written.
void require_replaceable(const std::string& path);

/// With no draft, as a device or a pipe needs. Throws InputError.
void write_through(const std::string& path, std::string_view contents);

}  // namespace tilesmith
