#include "remote/worker.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "runtime/plan_runner.h"
#include "support/process.h"
#include "support/serialize.h"

namespace tilesmith::remote {
namespace {

/// How long a worker may keep silent, beyond the time that its kernels may take.
constexpr double patience = 120;

}  // namespace

std::string_view to_string(Phase phase) {
  constexpr std::array names = {"connect", "allocate", "fill", "launch", "run"};
  return names.at(static_cast<size_t>(phase));
}

MachineryFailure::MachineryFailure(Phase when, const std::string& cause)
    : MissingDependency(fmt::format("the worker failed to {}: {}", to_string(when), cause)),
      phase(when) {}

/// In a process group of its own: Ctrl-C passes it by, and all that it started ends with it.
class Worker::Process {
 public:
  explicit Process(const std::string& command) : log_(memfd_create("worker-log", MFD_CLOEXEC)) {
    std::array ends = {-1, -1};
    int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
    channel = {.in = ends[0], .out = ends[0]};
    std::vector<std::string> words = {"/bin/sh", "-c", command};
    if (command.empty()) words = {companion_program("tilesmith-worker")};
    if (failure == 0) failure = spawn(words, ends[1]);
    close(ends[1]);
    if (failure != 0) cannot_start_ = fmt::format("{}: {}", words[0], std::strerror(failure));
  }
  ~Process() {
    if (pid_ > 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    close(channel.in);
    close(log_);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void allow_silence(double seconds) const {
    const timeval time = {.tv_sec = static_cast<time_t>(seconds)};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(channel.in, SOL_SOCKET, option, &time, sizeof time);
  }

  /// How it ended and all that it printed, to follow a sentence.
  std::string post_mortem() const {
    if (pid_ <= 0) return ". Cannot start " + cannot_start_;
    siginfo_t end = {};
    for (int wait = 0; wait < 50 && end.si_pid == 0; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(wait));
      waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT);
    }
    const std::string how = end.si_pid == 0 ? ""
                            : end.si_code == CLD_EXITED
                                ? fmt::format(", with exit status {}", end.si_status)
                                : fmt::format(", by the signal `{}`", strsignal(end.si_status));
    return how + printed();
  }

  std::string printed() const {
    std::string text(std::max<off_t>(lseek(log_, 0, SEEK_END), 0), '\0');
    if (pread(log_, text.data(), text.size(), 0) <= 0) return {};
    return "\n" + text.substr(0, text.find_last_not_of('\n') + 1);
  }

  Channel channel;

 private:
  int spawn(std::vector<std::string>& words, int socket) {
    std::vector<char*> arguments(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int failure =
        posix_spawn(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
  }

  int log_;
  pid_t pid_ = 0;
  std::string cannot_start_;
};

Worker::Worker(WorkerOptions options) : options_(std::move(options)) {}
Worker::~Worker() = default;

void Worker::stop() {
  process_.reset();
  sent_.clear();
}

Worker::Process& Worker::process() {
  if (process_) return *process_;
  process_ = std::make_unique<Process>(options_.command);
  machine_ = deserialize<Machine>(
      ask(Phase::Connect, Message::Hello, serialize(options_.greeting), patience));
  // Code generators tell CPUs apart by their names.
  if (machine_.cpu != native_cpu()) machine_.cpu.name = "runner";
  return *process_;
}

const Machine& Worker::machine() {
  process();
  return machine_;
}

std::string Worker::ask(Phase phase, Message message, std::string_view body,
                        double patience_seconds, std::span<std::byte> into) {
  const Process& other = process();
  Header header;
  std::string reply;
  try {
    other.allow_silence(patience_seconds);
    other.channel.send(message, body);
    header = other.channel.receive();
    if (header.version != protocol_version) {
      throw Disconnected(
          fmt::format("it speaks version {} of the protocol, and not {}. Install "
                      "the worker that came with this Tilesmith",
                      header.version, protocol_version));
    }
    if (header.message == Message::Done && !into.empty() && header.bytes == into.size()) {
      other.channel.read(into);
    } else {
      reply = other.channel.body(header);
    }
  } catch (const Disconnected& error) {
    const std::string cause = error.what() + other.post_mortem();
    stop();
    throw MachineryFailure(phase, cause);
  }
  if (header.message == Message::Done) return reply;

  using enum KernelFailure::Kind;
  const std::string printed = other.printed();
  stop();
  if (header.message == Message::Failed) {
    const auto [when, cause, text] = deserialize<Trouble>(reply);
    if (cause == Trouble::Cause::Machinery) throw MachineryFailure(when, text + printed);
    throw KernelFailure(when, cause == Trouble::Cause::Unfit ? Unfit : Crash, text + printed);
  }
  const auto death = deserialize<Death>(reply);
  const auto when = static_cast<Phase>(death.phase);
  if (when < Phase::Launch) throw MachineryFailure(when, strsignal(death.signal) + printed);
  if (death.signal != SIGALRM) throw KernelFailure(when, Crash, strsignal(death.signal) + printed);
  throw KernelFailure(when, Hang,
                      fmt::format("it did not end within {:.3g} s",
                                  when == Phase::Run ? run_limit_seconds_ : launch_limit_seconds));
}

uint64_t Worker::number_of(const Array& tensor) {
  const std::pair key(tensor.bytes().data(), tensor.bytes().size());
  if (!sent_.contains(key)) {
    ask(Phase::Allocate, Message::Reserve, serialize(std::ssize(tensor.bytes())), patience);
    ask(Phase::Fill, Message::Fill, as_text(tensor.bytes()), patience);
    sent_.emplace(key, std::pair(sent_.size(), tensor));
  }
  return sent_.at(key).first;
}

void Worker::load(const Package& package, std::span<const Array> inputs) {
  Loading loading = {.package = package};
  for (const Array& constant : package.plan.constants)
    loading.constants.push_back(number_of(constant));
  for (const Array& input : inputs) loading.inputs.push_back(number_of(input));
  ask(Phase::Launch, Message::Load, serialize(std::move(loading)), patience + launch_limit_seconds);
  outputs_ = package.plan.outputs;
}

std::vector<double> Worker::run(const Runs& runs) {
  run_limit_seconds_ = runs.limit_seconds;
  const double longest = runs.limit_seconds * static_cast<double>(runs.count);
  return deserialize<std::vector<double>>(
      ask(Phase::Run, Message::Run, serialize(runs), longest > 0 ? patience + longest : 0));
}

void Worker::forget() {
  ask(Phase::Allocate, Message::Forget, {}, patience);
  sent_.clear();
}

void Worker::keep_outputs() {
  ask(Phase::Allocate, Message::Keep, {}, patience);
}

std::vector<Elements> Worker::inspect(const std::vector<Shape>& offsets) {
  return deserialize<std::vector<Elements>>(
      ask(Phase::Run, Message::Inspect, serialize(offsets), patience));
}

Arrays Worker::outputs() {
  Arrays arrays = arrays_for(outputs_);
  for (uint64_t place = 0; place < outputs_.size(); ++place) {
    ask(Phase::Run, Message::Fetch, serialize(place), patience,
        arrays.at(outputs_[place].name).bytes());
  }
  return arrays;
}

}  // namespace tilesmith::remote
