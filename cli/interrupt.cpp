#include "cli/interrupt.h"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "support/files/temporary.h"
#include "support/process/descendants.h"

namespace tilesmith::cli {
namespace {

/// There is one, as a process has one set of signals.
struct Watch {
  sigset_t signals = {};
  std::mutex mutex;
  OnInterrupt::Reaction reaction;
  int reacting_to = 0;
} watch;

bool is_ignored(int signal) {
  struct sigaction action = {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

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
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) sigaddset(&watch.signals, signal);
  // Under `nohup` it is none of our business.
  if (is_ignored(SIGHUP)) sigdelset(&watch.signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &watch.signals, nullptr);
}

void attend_to_interrupts(const Conclude& conclude) {
  constexpr timespec at_once = {};
  const int signal = sigtimedwait(&watch.signals, nullptr, &at_once);
  // A reaction ends by printing, and nobody may be reading.
  if (watch.reacting_to != 0 && (signal > 0 || Console::is_stuck())) die_of(watch.reacting_to);
  if (signal < 0) return;
  if (const std::scoped_lock lock(watch.mutex); !watch.reaction) {
    // A shell has its background jobs ignore Ctrl-C.
    if (signal == SIGINT && is_ignored(SIGINT)) return;
    die_of(signal);
  }
  watch.reacting_to = signal;
  std::thread([conclude] {
    const std::scoped_lock lock(watch.mutex);
    if (const auto exit = watch.reaction ? conclude(watch.reaction) : std::nullopt) {
      leave_nothing_behind();
      _exit(static_cast<int>(*exit));
    }
  }).detach();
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
