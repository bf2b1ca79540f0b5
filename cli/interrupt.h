// How a command ends before its time. No thread takes Ctrl-C where it happens to be, so it makes no
// difference whether that is in Z3, in LLVM or in a kernel: the main thread looks out for it.
#pragma once

#include <functional>
#include <optional>

#include "cli/command.h"

namespace tilesmith::cli {

/// What a command does about Ctrl-C, SIGTERM or SIGHUP while this lives. Otherwise, and at the
/// second signal, the process just ends.
class OnInterrupt {
 public:
  /// It runs on a thread of its own, while the command goes on. It returns the outcome with which
  /// the process is to end, or nothing if the command will now end by itself.
  using Reaction = std::function<std::optional<Outcome>()>;

  explicit OnInterrupt(Reaction reaction);
  ~OnInterrupt();
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
};

/// Before any other thread starts.
void hold_back_interrupts();
/// Runs a reaction, and prints what it returns.
using Conclude = std::function<std::optional<Exit>(const OnInterrupt::Reaction&)>;
/// For the main thread to call often.
void attend_to_interrupts(const Conclude& conclude);

/// Kills all processes that this one has started, and removes its temporary files. Its other
/// threads write nothing more.
void leave_nothing_behind();
/// After that, so that the parent sees why.
[[noreturn]] void die_of(int signal);

}  // namespace tilesmith::cli
