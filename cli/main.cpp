// Gives a command the process that it needs: deep stacks, a temporary folder, a status line,
// an ear for Ctrl-C, and a report if it crashes.

#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <future>

#include "cli/dispatch.h"
#include "cli/interrupt.h"
#include "cli/reproducer.h"
#include "ir/limits.h"
#include "support/error.h"
#include "support/files/scratch_folder.h"
#include "support/machine/memory.h"

namespace tilesmith::cli {
namespace {

/// Passes recurse over expressions thousands deep.
void deepen_new_stacks() {
  // Each thread's own heap would take too many addresses.
  if (address_space_limit()) mallopt(M_ARENA_MAX, 1);
  set_stack_of_new_threads(deep_stack_bytes);
}

/// Whatever any child process or library leaves in TMPDIR then goes with this process. A command
/// that needs no such folder still works without one.
std::unique_ptr<ScratchFolder> own_temporary_folder() try {
  users_temporary_folder();
  auto folder = std::make_unique<ScratchFolder>();
  setenv("TMPDIR", folder->path().c_str(), 1);
  return folder;
} catch (const MissingDependency&) {
  return nullptr;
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
    const Exit exit = report_internal_error(arguments, strsignal(signal));
    leave_nothing_behind();
    _exit(static_cast<int>(exit));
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
  hold_back_interrupts();
  // A file that cannot grow is then an error with a message.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  const auto temporary_folder = own_temporary_folder();
  deepen_new_stacks();
  std::future<Exit> exit = std::async(std::launch::async, [&] {
    // AddressSanitizer's own report says more.
    if (!__has_feature(address_sanitizer)) report_crashes(arguments);
    return dispatch(commands(), arguments);
  });
  for (int look = 1; exit.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready;
       ++look) {
    attend_to_interrupts(std::bind_front(conclude, arguments));
    if (look % 4 == 0) Console::tick();
  }
  Console::status("");
  return static_cast<int>(exit.get());
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: not enough memory to start: %s\n", error.what());
  return static_cast<int>(tilesmith::cli::Exit::Missing);
}
