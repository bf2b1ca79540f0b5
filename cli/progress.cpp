#include "cli/progress.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>

#include "cli/command.h"

namespace tilesmith::cli {

void Progress::report(const std::string& activity) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < std::chrono::milliseconds(500)) return;
  last_ = now;
  Console::note(
      fmt::format("[{:5.1f} s] {}", std::chrono::duration<double>(now - start_).count(), activity));
}

void Progress::report_task(std::string_view verb, size_t done, size_t tasks) {
  if (tasks > 1) report(fmt::format("{} task {} of {}", verb, done + 1, tasks));
}

std::jthread Progress::keep_reporting(std::string activity) {
  return std::jthread([this, activity = std::move(activity)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopping;
    do {
      report(activity);
    } while (!stopping.wait_for(lock, stop, std::chrono::seconds(1),
                                [&] { return stop.stop_requested(); }));
  });
}

}  // namespace tilesmith::cli
