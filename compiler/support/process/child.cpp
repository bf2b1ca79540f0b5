#include "support/process/child.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

#include "support/error.h"
#include "support/machine/memory.h"

namespace tilesmith {
namespace {

/// Of late. With several, each gets only a part of a CPU, and a slow child is no hung one.
double processes_a_cpu() {
  double load = 0;
  return getloadavg(&load, 1) == 1 ? load / static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN)) : 1;
}

[[noreturn]] void live(const std::function<void(const Board&)>& body, const Board& board, int log) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  const rlimit no_core_files = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  try {
    body(board);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

/// How long the process has been ready to run, and had no CPU.
Clock::duration time_starved(pid_t process) {
  int64_t running = 0;
  int64_t waiting = 0;
  std::ifstream(fmt::format("/proc/{}/schedstat", process)) >> running >> waiting;
  return std::chrono::nanoseconds(waiting);
}

}  // namespace

int64_t resident_bytes(pid_t process) {
  int64_t virtual_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> virtual_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

int64_t most_memory() {
  return usable_memory() / 10 * 9;
}

Child::Child(const std::function<void(const Board&)>& body, Limits limits)
    : limits_(limits), log_(memfd_create("tilesmith-log", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  pid_ = log_ >= 0 && pipe(ends.data()) == 0 ? fork() : -1;
  if (pid_ < 0) throw MissingDependency(fmt::format("cannot start a process: {}", strerror(errno)));
  if (pid_ == 0) live(body, board_, log_);
  close(ends[1]);
  lifeline_ = ends[0];
}

Child::~Child() {
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(lifeline_);
  close(log_);
}

bool Child::ended(std::chrono::milliseconds patience) {
  if (pid_ == 0) return true;
  pollfd lifeline = {.fd = lifeline_, .events = POLLIN};
  if (poll(&lifeline, 1, static_cast<int>(patience.count())) > 0) {
    reap(std::nullopt);
  } else if (auto cause = breach()) {
    kill(pid_, SIGKILL);
    reap(std::move(cause));
  }
  return pid_ == 0;
}

std::optional<Death> Child::breach() {
  constexpr Clock::duration longest_gap = std::chrono::seconds(1);
  const Clock::time_point now = Clock::now();
  const Clock::duration starved = time_starved(pid_);
  silent_ += std::min(now - std::exchange(last_look_, now), longest_gap) -
             (starved - std::exchange(starved_, starved));
  const uint64_t posts = board_.posts();
  if (std::exchange(posts_seen_, posts) != posts) silent_ = {};
  if (silent_ > limits_.silence && silent_ > limits_.silence * processes_a_cpu()) {
    const std::chrono::duration<double> seconds = limits_.silence;
    return Death{.kind = "hang", .detail = fmt::format("no progress in {} s", seconds.count())};
  }
  if (resident_bytes(pid_) > limits_.resident_bytes) {
    return Death{.kind = "out-of-memory",
                 .detail = fmt::format("over {} MiB in use", limits_.resident_bytes >> 20)};
  }
  return std::nullopt;
}

void Child::reap(std::optional<Death> cause) {
  int status = 0;
  rusage usage{};
  while (wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) continue;
  for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
    cpu_seconds_ += static_cast<double>(time.tv_sec) + (1e-6 * static_cast<double>(time.tv_usec));
  }
  pid_ = 0;
  death_ = std::move(cause);
  if (!death_ && status != 0) {
    const std::string how = WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                                : fmt::format("exit {}", WEXITSTATUS(status));
    death_ = Death{.kind = "crash", .detail = how + '\n' + log_tail()};
  }
}

double Child::cpu_seconds() const {
  clockid_t clock = 0;
  timespec time{};
  if (pid_ == 0 || clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &time) != 0)
    return cpu_seconds_;
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

std::string Child::log_tail() const {
  constexpr off_t most = 4000;
  const off_t size = lseek(log_, 0, SEEK_END);
  std::string tail(static_cast<size_t>(std::min(size, most)), '\0');
  if (pread(log_, tail.data(), tail.size(), size - std::ssize(tail)) < 0) return {};
  return size > most ? tail.substr(tail.find('\n') + 1) : tail;
}

}  // namespace tilesmith
