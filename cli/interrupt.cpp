#include "cli/interrupt.h"

#include <atomic>
#include <csignal>

namespace tilesmith::cli {

std::function<bool()> watch_for_interrupt() {
  static std::atomic<bool> interrupted = false;  // A signal handler takes no closure.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  return [] { return interrupted.load(); };
}

}  // namespace tilesmith::cli
