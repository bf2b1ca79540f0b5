#include "cli/tune_output.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <sstream>
#include <utility>

#include "cli/command.h"
#include "reports/tuning.h"

namespace tilesmith::cli {

void LiveTable::show(const tune::Status& status) {
  using namespace std::chrono_literals;
  winsize window = {};
  const bool is_terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 3;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < (is_terminal ? 250ms : 5s)) return;
  last_ = now;
  if (!is_terminal) return Console::note(reports::summary_of(status));

  // A line that wraps or scrolls away could not be erased.
  erase();
  std::istringstream lines(reports::summary_of(status) + '\n' +
                           reports::as_text(reports::task_table(status)));
  std::string text;
  for (std::string line; lines_ + 1 < window.ws_row && std::getline(lines, line); ++lines_)
    text += line.substr(0, window.ws_col) + '\n';
  Console::note(text);
}

void LiveTable::erase() {
  if (lines_ > 0)
    std::fputs(fmt::format("\x1b[{}F\x1b[J", std::exchange(lines_, 0)).c_str(), stderr);
}

std::string describe(std::span<const tune::FailureGroup> failures) {
  std::string text;
  for (const tune::FailureGroup& group : failures) {
    text += fmt::format("\n{}:\n  {}\n", reports::heading_of(group), group.first.message);
    for (const std::string& file : group.files) text += fmt::format("  {}\n", file);
  }
  return text;
}

}  // namespace tilesmith::cli
