// A command's only way to standard output and standard error.
#pragma once

#include <string>
#include <string_view>

namespace tilesmith::cli {

class Console {
 public:
  explicit Console(bool json) : json_(json) {}

  /// Text for people, ended with a newline if it has none. Dropped under `--json`, where standard
  /// output holds the Outcome alone.
  void print(std::string_view text) const;
  /// Throws if some of that could not be written, as `fail_to_write` does.
  static void require_printed();
  /// Errors, warnings and news, on standard error.
  static void note(std::string_view text);

  /// What the command is doing now. It is shown on standard error only if the command takes a
  /// while: a terminal has it redrawn in place, and a log gets its first line now and then.
  static void status(std::string text);
  /// As in `compiling task 3 of 20`. `done` counts from 0.
  static void status(std::string_view activity, size_t done, size_t all);
  /// Shows the status if that is due. Another thread than the command's calls it.
  static void tick();
  /// Whether a thread has been trying to print for a while.
  static bool is_stuck();
  /// For a process that is about to end: a thread that comes to print now waits for good.
  static void fall_silent();

 private:
  bool json_;
};

}  // namespace tilesmith::cli
