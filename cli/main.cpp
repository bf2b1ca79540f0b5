// Gives a command the process that it needs: deep stacks, a status line, and a report if it
// crashes.

#include <unistd.h>

#include <csignal>
#include <cstring>

#include <malloc.h>
#include <cstdio>
#include <future>
#include "cli/dispatch.h"
#include "ir/limits.h"
#include "support/memory.h"

namespace tilesmith::cli {
namespace {

/// Passes recurse over expressions thousands deep.
void deepen_new_stacks() {
  // Each thread's own heap would take too many addresses.
  if (address_space_limit()) mallopt(M_ARENA_MAX, 1);
  set_stack_of_new_threads(deep_stack_bytes);
}

/// Makes a fatal signal an internal error, like any other.
void report_crashes(const std::vector<std::string>& command_line) {
  // A signal handler takes no closure. These are set once, before it is installed.
  static const std::vector<std::string> arguments = command_line;
  static const pid_t process = getpid();
  static std::vector<std::byte> spare_stack(size_t{1} << 20U);

  const stack_t stack = {.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  action.sa_handler = [](int signal) {
    // A forked worker dies of its signal, for its parent to see.
    if (getpid() != process) raise(signal);
    // The report allocates, which may deadlock in a damaged heap.
    constexpr unsigned patience_seconds = 10;
    alarm(patience_seconds);
    _exit(static_cast<int>(report_internal_error(arguments, strsignal(signal))));
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace
}  // namespace tilesmith::cli

int main(int argc, char** argv) try {
  using namespace tilesmith::cli;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  // A reader that has seen enough ends the command quietly, whatever its parent chose for itself.
  std::signal(SIGPIPE, SIG_DFL);
  deepen_new_stacks();
  std::future<Exit> exit = std::async(std::launch::async, [&] {
    // AddressSanitizer's own report says more.
    if (!__has_feature(address_sanitizer)) report_crashes(arguments);
    return dispatch(commands(), arguments);
  });
  while (exit.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready)
    Console::tick();
  Console::status("");
  return static_cast<int>(exit.get());
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: not enough memory to start: %s\n", error.what());
  return static_cast<int>(tilesmith::cli::Exit::Missing);
}
