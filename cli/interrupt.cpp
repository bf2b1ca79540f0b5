#include "cli/interrupt.h"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <utility>

#include "support/descendants.h"
#include "support/temporary.h"

namespace tilesmith::cli {
namespace {

/// There is one, as a process has one set of signals.
struct Watch {
  sigset_t signals = {};
  std::mutex mutex;
  OnInterrupt::Reaction reaction;
} watch;

}  // namespace

OnInterrupt::OnInterrupt(Reaction reaction) {
  const std::scoped_lock lock(watch.mutex);
  watch.reaction = std::move(reaction);
}

OnInterrupt::~OnInterrupt() {
  const std::scoped_lock lock(watch.mutex);
  watch.reaction = nullptr;
}

void hold_back_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) sigaddset(&watch.signals, signal);
  // Unless this runs under `nohup`.
  if (struct sigaction old; sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
    sigaddset(&watch.signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &watch.signals, nullptr);
}

void attend_to_interrupts(
    const std::function<std::optional<Exit>(const OnInterrupt::Reaction&)>& conclude) {
  constexpr timespec at_once = {};
  const int signal = sigtimedwait(&watch.signals, nullptr, &at_once);
  if (signal < 0) return;
  const std::scoped_lock lock(watch.mutex);
  if (!watch.reaction) die_of(signal);
  if (const std::optional<Exit> exit = conclude(std::exchange(watch.reaction, nullptr))) {
    leave_nothing_behind();
    _exit(static_cast<int>(*exit));
  }
}

void leave_nothing_behind() {
  stop_writing();
  Console::fall_silent();
  kill_descendants();
  remove_temporaries();
}

void die_of(int signal) {
  leave_nothing_behind();
  std::signal(signal, SIG_DFL);
  sigset_t only = {};
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  // The first process of a container is immune.
  _exit(128 + signal);
}

}  // namespace tilesmith::cli
