// A child process under watch: a crash, a hang or a blow-up of memory costs only the child.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "support/process/board.h"

namespace tilesmith {

using Clock = std::chrono::steady_clock;

inline int64_t microseconds_since(Clock::time_point start) {
  return std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start).count();
}

struct Limits {
  /// How long a child may post nothing on its board. It stretches with the load of the machine, and
  /// the time in which the child waits for a CPU, or its parent is stopped, does not count.
  Clock::duration silence = std::chrono::seconds(30);
  int64_t resident_bytes = int64_t{3} << 30;
};

/// Nearly all the memory that there is, for work whose size the user chose.
int64_t most_memory();

/// 0 if there is no such process.
int64_t resident_bytes(pid_t process);

struct Death {
  std::string kind;  ///< `crash`, `hang` or `out-of-memory`.
  std::string detail;
};

class Child {
 public:
  /// Runs `body` in a fork of this process, whose other threads must be idle. The child ends with
  /// `body` or with its parent, and leaves Ctrl-C and SIGTERM to the parent.
  Child(const std::function<void(const Board&)>& body, Limits limits);
  /// Kills the child if it still runs.
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  const Board& board() const { return board_; }
  pid_t pid() const { return pid_; }
  /// Waits up to `patience` for the end, and kills a child that is beyond its limits.
  bool ended(std::chrono::milliseconds patience = {});
  /// Why it ended, unless it ended well.
  const std::optional<Death>& death() const { return death_; }
  /// The processor time that it and its threads have taken, and once it has ended its children too.
  double cpu_seconds() const;
  /// The last lines that it printed.
  std::string log_tail() const;

 private:
  std::optional<Death> breach();
  void reap(std::optional<Death> cause);

  Board board_;
  Limits limits_;
  int log_ = -1;
  int lifeline_ = -1;  ///< A pipe that closes when the child ends.
  pid_t pid_ = 0;      ///< 0 once reaped.
  uint64_t posts_seen_ = 0;
  Clock::time_point last_look_ = Clock::now();
  Clock::duration starved_{};  ///< In all, as of that look.
  Clock::duration silent_{};
  std::optional<Death> death_;
  double cpu_seconds_ = 0;
};

}  // namespace tilesmith
