#include "cli/interrupt.h"

#include <atomic>
#include <csignal>

namespace tilesmith::cli {

std::function<bool()> watch_for_interrupt() {
  static std::atomic<bool> interrupted = false;  // A signal handler takes no closure.
  struct sigaction action = {};
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  action.sa_handler = [](int) { interrupted = true; };
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  return [] { return interrupted.load(); };
}

}  // namespace tilesmith::cli
