// Files and folders that must not outlast the process, even if it is interrupted.
#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <mutex>

namespace tilesmith {

/// Is removed with this object, or by `remove_temporaries`.
class Temporary {
 public:
  /// Others may put files into a folder that is only `IfEmpty` ours.
  enum class Removal : bool { Whole, IfEmpty };

  /// `make` creates it and returns its path. No interrupt comes between that and its being noted.
  explicit Temporary(const std::function<std::filesystem::path()>& make,
                     Removal removal = Removal::Whole);
  ~Temporary();
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  const std::filesystem::path& path() const { return entry_->path; }
  /// It stays after all.
  void keep();

  struct Entry {
    std::filesystem::path path;
    Removal removal;
    bool is_kept = false;
  };

 private:
  std::list<Entry>::iterator entry_;
};

/// While the result lives, an interrupt waits. It is for moments, in which no Temporary is made or
/// destroyed.
[[nodiscard]] std::unique_lock<std::timed_mutex> uninterrupted();

/// For a process that is about to end: from now on, a thread that comes to write a file waits for
/// good.
void stop_writing();
/// Only after `stop_writing`.
void remove_temporaries();

}  // namespace tilesmith
