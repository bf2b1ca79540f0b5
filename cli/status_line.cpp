#include "cli/status_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "cli/command.h"

namespace tilesmith::cli {

void StatusLine::show(const std::string& line) {
  using namespace std::chrono_literals;
  if (winsize window = {}; ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1) {
    // A line that wraps could not be erased.
    std::fputs(('\r' + line.substr(0, window.ws_col - 1U) + "\x1b[K").c_str(), stderr);
    is_drawn_ = true;
    return;
  }
  // Ever more seldom, so that a night's log stays short.
  const Clock::time_point now = Clock::now();
  if (now - last_ < std::clamp<Clock::duration>((now - start_) / 8, 10s, 5min)) return;
  last_ = now;
  Console::note(line);
}

void StatusLine::note(const std::string& line) {
  erase();
  Console::note(line);
}

void StatusLine::erase() {
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace tilesmith::cli
