#include "oracle/isolate.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "oracle/wire.h"

namespace tilesmith {
namespace {

using oracle::Reply;

/// In memory that parent and child share, so that it outlives a crash.
struct Progress {
  std::atomic<int64_t> announced_at_ms;
  std::array<char, 128> activity;
};

int64_t now_ms() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(steady_clock::now().time_since_epoch()).count();
}

[[noreturn]] void cannot(std::string_view what) {
  throw MissingDependency(fmt::format("cannot {}: {}", what, std::strerror(errno)));
}

Reply reply_of(const std::function<Verdict(const Announce&)>& work, Progress& progress) {
  try {
    return {
        .verdict = work([&](std::string_view activity) {
          progress.activity[activity.copy(progress.activity.data(), progress.activity.size() - 1)] =
              0;
          progress.announced_at_ms = now_ms();
        })};
  } catch (const InputError& error) {
    return {.bad_input = error.what()};
  } catch (const MissingDependency& error) {
    return {.missing = error.what()};
  } catch (const std::bad_alloc&) {
    return {.missing = "out of memory: use smaller shapes or a larger machine"};
  } catch (const std::exception& error) {
    return {.verdict = {.finding = Finding{.kind = Finding::Kind::InternalError,
                                           .blame = progress.activity.data(),
                                           .message = error.what()}}};
  }
}

[[noreturn]] void be_child(const std::function<Verdict(const Announce&)>& work, Progress& progress,
                           int pipe) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  for (const int fatal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    std::signal(fatal, SIG_DFL);
  }
  const std::string bytes = oracle::encode(reply_of(work, progress));
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(1);
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
  std::exit(0);  // Not `_exit`: coverage and leaks are reported on the way out.
}

/// All that the child writes; or nothing, if it stays too long in one activity.
std::optional<std::string> listen(int pipe, const Progress& progress, int64_t patience_ms) {
  std::string bytes;
  while (true) {
    const int64_t left = patience_ms - (now_ms() - progress.announced_at_ms);
    if (left <= 0) return std::nullopt;
    pollfd watched{.fd = pipe, .events = POLLIN};
    if (poll(&watched, 1, static_cast<int>(std::min<int64_t>(left, INT32_MAX))) <= 0) continue;
    std::array<char, 4096> chunk{};
    const ssize_t count = read(pipe, chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count > 0) bytes.append(chunk.data(), count);
  }
}

}  // namespace

Verdict isolated(const std::function<Verdict(const Announce&)>& work,
                 std::chrono::milliseconds patience) {
  void* page =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) cannot("share memory with a child process");
  const std::shared_ptr<Progress> progress(new (page) Progress{now_ms(), {"check"}},
                                           [](Progress* p) { munmap(p, sizeof(Progress)); });
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) cannot("open a pipe");
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) be_child(work, *progress, ends[1]);
  close(ends[1]);
  const auto bytes = child > 0 ? listen(ends[0], *progress, patience.count()) : std::nullopt;
  close(ends[0]);
  if (child < 0) cannot("start a child process");

  if (!bytes) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;

  const auto lost = [&](Finding::Kind kind, std::string message) {
    return Verdict{.finding = Finding{.kind = kind,
                                      .blame = progress->activity.data(),
                                      .message = std::move(message)}};
  };
  if (!bytes) {
    return lost(Finding::Kind::Hang, fmt::format("no progress for {:g} s",
                                                 std::chrono::duration<double>(patience).count()));
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    throw MissingDependency("the check was killed, most likely for want of memory");
  }
  if (WIFSIGNALED(status)) return lost(Finding::Kind::Crash, strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0 || bytes->empty()) {
    return lost(Finding::Kind::Crash, fmt::format("exit status {}", WEXITSTATUS(status)));
  }
  Reply reply = oracle::decode(*bytes);
  if (reply.bad_input) throw InputError(*reply.bad_input);
  if (reply.missing) throw MissingDependency(*reply.missing);
  return std::move(reply.verdict);
}

}  // namespace tilesmith
