// The one way in which Tilesmith writes and removes files, outside its own scratch folders.
//
// It replaces or removes only what it can tell that it made, and never an input. A reader sees the
// old file or the new one, never a part. docs/files.md lists the kinds of file and their marks.
#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/files/temporary.h"

namespace tilesmith {

/// Whether Tilesmith wrote the plain file at a path, as one of the kind that is to go there now.
using IsOurs = bool (*)(const std::filesystem::path&);

/// For a kind of file that has no mark. It replaces only an empty file, or its very own bytes.
inline bool unmarked(const std::filesystem::path&) {
  return false;
}
/// For a file that the caller has told by its place, as a part of a finding.
inline bool vouched_for(const std::filesystem::path&) {
  return true;
}

/// The first 4 KiB, where marks are. Empty if it cannot be read.
std::string opening_of(const std::filesystem::path& file);

/// A command calls this before it does any work. Throws InputError if `path` is one of `inputs`, if
/// another's file is there, or if its folder cannot be written.
void require_writable(const std::filesystem::path& path, IsOurs is_ours,
                      std::span<const std::string> inputs = {});
/// Likewise for a folder that new files are to go in.
void require_writable_folder(const std::filesystem::path& path);

/// Throws DiskFault if the machine is at fault, and else InputError.
/// `code` is an `errno`.
[[noreturn]] void fail_to_write(const std::filesystem::path& path, int code);

using Sink = std::function<void(std::string_view)>;

/// Changes that are made all or none. Until `commit`, new contents wait beside their places under
/// hidden names. Folders are made as needed. A link stays a link, and a file keeps its permissions.
/// Failures are as for `require_writable` and `fail_to_write`.
class Writes {
 public:
  Writes() = default;
  ~Writes();
  Writes(const Writes&) = delete;
  Writes& operator=(const Writes&) = delete;

  void put(const std::filesystem::path& path, std::string_view contents, IsOurs is_ours = unmarked);
  /// For contents that come in pieces.
  void put_from(const std::filesystem::path& path, const std::function<void(const Sink&)>& fill,
                IsOurs is_ours);
  /// If it is new.
  void make_executable(const std::filesystem::path& path);
  /// Another's file is left where it is, and so is one that is `put`. Returns whether it is ours.
  bool remove(const std::filesystem::path& path, IsOurs is_ours);
  /// Once the files are gone, in the order of these calls.
  void remove_if_empty(const std::filesystem::path& folder) { emptied_.push_back(folder); }
  void commit();

 private:
  struct Change {
    std::filesystem::path named;
    std::optional<Temporary> draft;   ///< A removal has none.
    std::optional<Temporary> backup;  ///< A second name of the old file.
    bool had_file = false;
  };

  void make_folders(const std::filesystem::path& folder, const std::filesystem::path& named);
  void back_up();

  std::list<Temporary> new_folders_;                 ///< The innermost first.
  std::map<std::filesystem::path, Change> changes_;  ///< By their places, behind any links.
  std::vector<std::filesystem::path> emptied_;
};

/// Those that a killed process left in `folder`, where no other may be writing.
void remove_abandoned_drafts(const std::filesystem::path& folder);

/// One `put`. A terminal, a pipe or the like is simply written to.
void write_file(const std::filesystem::path& path, std::string_view contents,
                IsOurs is_ours = unmarked);

}  // namespace tilesmith
