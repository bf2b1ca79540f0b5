// What `tune` shows while it runs, and at its end.
#pragma once

#include <chrono>

#include "tune/status.h"

namespace tilesmith::cli {

/// On standard error: a table that is redrawn on a terminal, and otherwise a line now and then.
class LiveTable {
 public:
  void show(const tune::Status& status);
  void erase();

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  size_t lines_ = 0;
};

/// Each group with its whole message and its files.
std::string describe(std::span<const tune::FailureGroup> failures);

}  // namespace tilesmith::cli
