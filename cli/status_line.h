#pragma once

#include <chrono>
#include <string>

namespace tilesmith::cli {

/// On standard error: one line that is redrawn on a terminal, and in a log a plain one now and
/// then.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { erase(); }

  void show(const std::string& line);
  /// A line that stays.
  void note(const std::string& line);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  bool is_drawn_ = false;
};

}  // namespace tilesmith::cli
