#include "fuzz/campaign/shift.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <sstream>
#include <utility>

#include "support/error.h"
#include "support/files.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> command_line(const CampaignOptions& options, const WorkerOptions& worker,
                                      uint64_t seed, std::span<const fs::path> corpus) {
  const Outbox outbox{worker.outbox};
  fs::create_directories(outbox.corpus());
  // libFuzzer reads whole folders, and of a long corpus it should read only these.
  const fs::path start = outbox.folder / "start";
  fs::create_directories(start);
  for (size_t i = 0; i < corpus.size(); ++i) {
    fs::create_symlink(fs::absolute(corpus[i]), start / std::to_string(i));
  }

  std::vector<std::string> line = to_arguments(worker);
  line.insert(line.begin(), options.fuzzer);
  line.insert(line.end(), {fmt::format("-seed={}", 1 + (seed % INT32_MAX)), "-max_len=32768",
                           "-reload=0", "-reduce_inputs=0", "-print_funcs=0", "-detect_leaks=0",
                           // Its bookkeeping of rare features would take longer than the cases do.
                           "-entropic=0",
                           // The campaign watches time, memory and signals from outside.
                           "-timeout=0", "-rss_limit_mb=0", "-report_slow_units=1000000"});
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "int", "term"}) {
    line.push_back(fmt::format("-handle_{}=0", signal));
  }
  line.insert(line.end(), {fs::absolute(outbox.corpus()), fs::absolute(start)});
  return line;
}

[[noreturn]] void execute(std::vector<std::string> line, const Board& board) {
  fcntl(board.descriptor(), F_SETFD, 0);
  // As deep a stack as the `tilesmith` command gives itself.
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min(stack.rlim_max, rlim_t{256} << 20U);
  setrlimit(RLIMIT_STACK, &stack);
  std::vector<char*> arguments;
  arguments.reserve(line.size() + 1);
  for (std::string& argument : line) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execv(arguments[0], arguments.data());
  throw MissingDependency(fmt::format("cannot run {}: {}", line[0], strerror(errno)));
}

/// From the last of libFuzzer's status lines.
int64_t edges_covered(const std::string& log) {
  constexpr std::string_view label = " cov: ";
  const size_t place = log.rfind(label);
  return place == std::string::npos ? 0 : std::strtoll(&log[place + label.size()], nullptr, 10);
}

/// A worker's last words, less libFuzzer's account of the cases before.
Failure without_status_lines(Failure death) {
  std::istringstream lines(std::exchange(death.detail, {}));
  for (std::string line; getline(lines, line);) {
    if (!line.starts_with('#') && !line.starts_with("INFO:")) death.detail += line + '\n';
  }
  return death;
}

}  // namespace

std::vector<std::vector<Slice>> plan_slices(const CampaignOptions& options) {
  // Lays the shares end to end, and cuts that line into equal parts.
  int64_t total = 0;
  for (const FuzzTarget* target : options.targets) total += target->share;
  if (total == 0) return {};
  const auto cases_up_to = [&](int64_t place) {
    return static_cast<int64_t>(__int128{*options.cases} * place /
                                (__int128{total} * options.jobs));
  };
  std::vector<std::vector<Slice>> jobs(static_cast<size_t>(options.jobs));
  int64_t place = 0;
  for (size_t target = 0; target < options.targets.size(); ++target) {
    const int64_t end = place + (int64_t{options.targets[target]->share} * options.jobs);
    while (place < end) {
      const int64_t job = place / total;
      const int64_t next = std::min(end, (job + 1) * total);
      jobs[static_cast<size_t>(job)].push_back(
          {.target = target,
           .time = options.time / total * (next - place),
           .cases = options.cases ? cases_up_to(next) - cases_up_to(place) : INT64_MAX});
      place = next;
    }
  }
  return jobs;
}

Shift::Shift(const CampaignOptions& options, const Slice& slice, uint64_t seed,
             std::span<const fs::path> corpus, const fs::path& scratch)
    : target_(*options.targets[slice.target]),
      slice_(slice),
      outbox_{scratch},
      worker_(
          [&](const Board& board) {
            const WorkerOptions worker{.target = std::string(target_.name),
                                       .plant = options.plant.name,
                                       .focus = options.focus,
                                       .runner = options.runner,
                                       .outbox = scratch,
                                       .board = board.descriptor(),
                                       .cases = slice.cases};
            execute(command_line(options, worker, seed, corpus), board);
          },
          Limits{}) {}

bool Shift::poll(Triage& triage, bool stop) {
  if (stop || Clock::now() - start_ >= slice_.time) worker_.board().ask_to_stop();
  const bool ended = worker_.ended();
  for (; fs::exists(outbox_.failure(failures_read_)); ++failures_read_) {
    const std::string record = read_file(outbox_.failure(failures_read_));
    const size_t end = record.find('\0');
    triage.add({&target_, deserialize_failure(record.substr(0, end)), record.substr(end + 1)});
  }
  if (const auto& death = worker_.death()) {
    if (worker_.board().posts() == 0) {
      throw MissingDependency("a fuzzing worker could not start: " + death->detail);
    }
    triage.add({&target_, without_status_lines(*death), last_case()});
  }
  return ended;
}

Counters Shift::counters() const {
  return deserialize_counters(fs::exists(outbox_.counters()) ? read_file(outbox_.counters()) : "");
}

std::optional<Slice> Shift::close(TargetResult& result, const fs::path& corpus) {
  const Clock::duration spent = Clock::now() - start_;
  const Counters own = counters();
  result.seconds += std::chrono::duration<double>(spent).count();
  result.cpu_seconds += worker_.cpu_seconds();
  result.edges = std::max(result.edges, edges_covered(worker_.log_tail()));
  result.counters.add(own);
  fs::create_directories(corpus);
  for (const fs::path& file : files_in(outbox_.corpus()))
    fs::rename(file, corpus / file.filename());
  fs::remove_all(outbox_.folder);

  if (!worker_.death()) return std::nullopt;
  result.counters.count("failed/" + worker_.death()->signature());
  return Slice{slice_.target, slice_.time - spent, slice_.cases - own["cases"] - 1};
}

}  // namespace tilesmith::fuzz
