#include "fuzz/campaign/worker_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "ir/limits.h"
#include "support/error.h"
#include "support/machine/memory.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> command_line(const fs::path& fuzzer, const WorkerOptions& options,
                                      uint64_t seed) {
  std::vector<std::string> line = to_arguments(options);
  line.insert(line.begin(), fuzzer);
  // The campaign watches time, memory and signals from outside.
  line.insert(line.end(), {fmt::format("-seed={}", 1 + (seed % INT32_MAX)), "-reload=0",
                           "-timeout=0", "-rss_limit_mb=0"});
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "int", "term"}) {
    line.push_back(fmt::format("-handle_{}=0", signal));
  }
  const Outbox outbox{fs::absolute(options.outbox)};
  line.insert(line.end(), {outbox.kept(), outbox.start()});
  return line;
}

[[noreturn]] void execute(std::vector<std::string> line, const Board& board) {
  fcntl(board.descriptor(), F_SETFD, 0);
  // The stacks and the heaps that the `tilesmith` command gives itself.
  if (address_space_limit()) setenv("MALLOC_ARENA_MAX", "1", 1);
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, affordable_stack(deep_stack_bytes));
  setrlimit(RLIMIT_STACK, &stack);
  std::vector<char*> arguments;
  arguments.reserve(line.size() + 1);
  for (std::string& argument : line) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execv(arguments[0], arguments.data());
  throw MissingDependency(fmt::format("cannot run {}: {}", line[0], strerror(errno)));
}

}  // namespace

void require_fuzzer(const fs::path& fuzzer) {
  if (!fs::exists(fuzzer))
    throw MissingDependency(fuzzer.string() + " is missing. Install or build all of Tilesmith");
}

std::unique_ptr<Child> start_worker(const fs::path& fuzzer, WorkerOptions options, uint64_t seed,
                                    std::string_view backlog) {
  const auto body = [&](const Board& board) {
    options.board = board.descriptor();
    board->backlog.post(backlog);
    // What a worker that is killed leaves behind then goes with its outbox.
    setenv("TMPDIR", fs::absolute(Outbox{options.outbox}.temporary()).c_str(), 1);
    execute(command_line(fuzzer, options, seed), board);
  };
  return std::make_unique<Child>(body, Limits{});
}

void require_sound(const Child& worker) {
  const std::optional<Death>& death = worker.death();
  if (!death) return;
  if (worker.board().posts() == 0)
    throw MissingDependency("a fuzzing worker could not start: " + death->detail);
  if (death->detail.starts_with(fmt::format("exit {}\n", worker_gave_up))) {
    const std::string log = worker.log_tail();
    throw MissingDependency("a fuzzing worker gave up: " +
                            log.substr(std::min(log.rfind("error: "), log.size())));
  }
}

}  // namespace tilesmith::fuzz
