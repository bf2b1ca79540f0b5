#include "cli/progress.h"

#include <fmt/core.h>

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

}  // namespace tilesmith::cli
