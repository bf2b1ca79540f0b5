// Tells the user that a long compilation is getting on.
#pragma once

#include <chrono>
#include <string>
#include <thread>

namespace tilesmith::cli {

/// Writes to standard error, at most twice a second. Work that is done sooner than that is silent.
class Progress {
 public:
  void report(const std::string& activity);
  /// As in `compiling task 3 of 20`. `done` counts from 0.
  void report_task(std::string_view verb, size_t done, size_t tasks);
  /// For work that cannot report for itself: goes on reporting `activity` while the result lives.
  /// Nothing else may report meanwhile.
  [[nodiscard]] std::jthread keep_reporting(std::string activity);

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_ = start_;
};

}  // namespace tilesmith::cli
