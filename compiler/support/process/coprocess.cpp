#include "support/process/coprocess.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "support/process/run_program.h"
#include "support/process/spawn.h"

namespace tilesmith {

Coprocess::Coprocess(std::vector<std::string> command)
    : log_(memfd_create("coprocess-log", MFD_CLOEXEC)), starter_(getpid()) {
  std::array ends = {-1, -1};
  const auto child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0
                         ? spawn(command, {ends[1], ends[1], log_}, ProcessGroup::Own)
                         : std::unexpected(errno);
  socket_ = ends[0];
  close(ends[1]);
  pid_ = child.value_or(0);
  if (!child) cannot_start_ = fmt::format("{}: {}", command[0], std::strerror(child.error()));
}

Coprocess::~Coprocess() {
  if (pid_ > 0 && getpid() == starter_) {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(socket_);
  close(log_);
}

void Coprocess::allow_silence(double seconds) const {
  const timeval time = {.tv_sec = static_cast<time_t>(seconds)};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_, SOL_SOCKET, option, &time, sizeof time);
}

bool Coprocess::has_hung_up() const {
  pollfd watched = {.fd = socket_};
  return poll(&watched, 1, 0) > 0;
}

std::string Coprocess::printed() const {
  const std::string text = contents_of(log_);
  if (text.empty()) return {};
  return "\n" + text.substr(0, text.find_last_not_of('\n') + 1);
}

std::string Coprocess::post_mortem() const {
  if (pid_ <= 0) return ". Cannot start " + cannot_start_;
  siginfo_t end = {};
  for (int wait = 0; wait < 50 && end.si_pid == 0; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(wait));
    if (waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT) != 0) break;
  }
  const std::string how = end.si_pid == 0 ? ""
                          : end.si_code == CLD_EXITED
                              ? fmt::format(", with exit status {}", end.si_status)
                              : fmt::format(", by the signal `{}`", strsignal(end.si_status));
  return how + printed();
}

}  // namespace tilesmith
