#include "support/process/descendants.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

namespace tilesmith {
namespace {

/// The line is `PID (NAME) STATE PARENT ...`, and a name may hold anything.
void kill_if_child(const std::filesystem::path& process) {
  std::string line;
  std::getline(std::ifstream(process / "stat"), line, '\0');
  char state = 0;
  pid_t parent = 0;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
  if (parent == getpid()) kill(std::stoi(line), SIGKILL);
}

/// Returns whether any is left.
bool reap() {
  pid_t reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
  return reaped == 0;
}

}  // namespace

void kill_descendants() {
  // Each orphan now becomes a child, and is killed in the next round.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // One that is stuck in a driver is not waited for.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(400);
  while (reap() && std::chrono::steady_clock::now() < deadline) {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable))
      kill_if_child(entry.path());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace tilesmith
