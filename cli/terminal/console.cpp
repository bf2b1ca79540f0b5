#include "cli/terminal/console.h"

#include <fmt/core.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <sstream>
#include <utility>

#include "cli/interrupt.h"
#include "cli/terminal/terminal.h"
#include "support/files/writing.h"

namespace tilesmith::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Clock::duration silence = 1500ms;

/// There is one, as a process has one standard error.
struct Screen {
  std::timed_mutex mutex;
  std::string status;
  Clock::time_point start = Clock::now();
  Clock::time_point last_logged = start;
  size_t lines_drawn = 0;
  int output_error = 0;  ///< An `errno`.

  void erase() {
    if (lines_drawn > 0)
      std::fputs(fmt::format("\x1b[{}F\x1b[J", std::exchange(lines_drawn, 0)).c_str(), stderr);
  }
};

Screen& screen() {
  static Screen only;
  // A child must not start with the lock in the hands of a thread that it does not have.
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { only.mutex.lock(); }, [] { only.mutex.unlock(); }, [] { only.mutex.unlock(); });
  return only;
}

void write_lines(std::FILE* stream, std::string_view text) {
  std::string lines = takes_colour(fileno(stream)) ? coloured(text) : std::string(text);
  if (!lines.ends_with('\n')) lines += '\n';
  std::unique_lock lock(screen().mutex);
  screen().erase();
  if (std::fwrite(lines.data(), lines.size(), 1, stream) == 1 && std::fflush(stream) == 0) return;
  const int code = errno;
  if (stream == stdout) screen().output_error = code;
  lock.unlock();
  if (code == EPIPE) die_of(SIGPIPE);
}

}  // namespace

void Console::print(std::string_view text) const {
  if (!json_) write_lines(stdout, text);
}

void Console::require_printed() {
  const std::scoped_lock lock(screen().mutex);
  if (screen().output_error != 0) fail_to_write("to standard output", screen().output_error);
}

void Console::note(std::string_view text) {
  write_lines(stderr, text);
}

void Console::status(std::string text) {
  const std::scoped_lock lock(screen().mutex);
  screen().status = std::move(text);
  if (screen().status.empty()) screen().erase();
}

void Console::status(std::string_view activity, size_t done, size_t all) {
  status(fmt::format("{} {} of {}", activity, done + 1, all));
}

bool Console::is_stuck() {
  return !std::unique_lock(screen().mutex, 300ms).owns_lock();
}

void Console::fall_silent() {
  // Whoever holds it for longer has crashed, or waits for a pipe that nobody reads.
  if (screen().mutex.try_lock_for(50ms)) screen().erase();
}

void Console::tick() {
  Screen& shown = screen();
  const std::unique_lock lock(shown.mutex, std::try_to_lock);
  // This thread must not wait, or Ctrl-C would.
  if (pollfd room = {STDERR_FILENO, POLLOUT, 0}; !lock || poll(&room, 1, 0) < 1) return;
  const Clock::time_point now = Clock::now();
  const Clock::duration elapsed = now - shown.start;
  if (shown.status.empty() || elapsed < silence) return;
  std::istringstream lines(
      fmt::format("[{:5.1f} s] {}", std::chrono::duration<double>(elapsed).count(), shown.status));
  std::string line;
  std::string text;
  if (const auto window = window_of(fileno(stderr))) {
    // A line that wraps or scrolls away could not be erased.
    shown.erase();
    for (; shown.lines_drawn + 1 < window->rows && std::getline(lines, line); ++shown.lines_drawn)
      text += line.substr(0, window->columns - 1) + '\n';
  } else if (now - shown.last_logged >= std::clamp<Clock::duration>(elapsed / 4, silence, 5min)) {
    // Ever more seldom, so that a night's log stays short.
    shown.last_logged = now;
    std::getline(lines, text);
    text += '\n';
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace tilesmith::cli
