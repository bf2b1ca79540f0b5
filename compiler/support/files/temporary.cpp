#include "support/files/temporary.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <tuple>

namespace tilesmith {
namespace {

struct Register {
  std::timed_mutex mutex;
  std::list<Temporary::Entry> entries;  ///< The newest first, and so a folder after its contents.
};

/// There is one, as a process has one end.
Register& the_register() {
  static Register only;
  // A child must not start with the lock in the hands of a thread that it does not have.
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { only.mutex.lock(); }, [] { only.mutex.unlock(); }, [] { only.mutex.unlock(); });
  return only;
}

void remove(const Temporary::Entry& entry) {
  if (entry.is_kept) return;
  if (entry.removal == Temporary::Removal::IfEmpty) {
    rmdir(entry.path.c_str());
    return;
  }
  // After an interrupt, another thread may still be adding files.
  std::error_code error;
  for (int attempt = 0; attempt < 10; ++attempt) {
    std::filesystem::remove_all(entry.path, error);
    if (!error) return;
  }
}

}  // namespace

Temporary::Temporary(const std::function<std::filesystem::path()>& make, Removal removal) {
  const auto lock = uninterrupted();
  std::list<Entry>& entries = the_register().entries;
  entry_ = entries.insert(entries.begin(), {make(), removal});
}

Temporary::~Temporary() {
  remove(*entry_);
  const auto lock = uninterrupted();
  the_register().entries.erase(entry_);
}

void Temporary::keep() {
  const auto lock = uninterrupted();
  entry_->is_kept = true;
}

std::unique_lock<std::timed_mutex> uninterrupted() {
  return std::unique_lock(the_register().mutex);
}

void stop_writing() {
  // Whoever holds it for longer has crashed, or waits for a slow disk.
  std::ignore = the_register().mutex.try_lock_for(std::chrono::milliseconds(400));
}

void remove_temporaries() {
  for (const Temporary::Entry& entry : the_register().entries) remove(entry);
}

}  // namespace tilesmith
