#include "runtime/remote/server.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>

#include "runtime/gpu/cuda.h"
#include "runtime/gpu/opencl.h"
#include "runtime/remote/channel.h"
#include "runtime/remote/loaded_package.h"
#include "runtime/remote/pinning.h"
#include "runtime/remote/suspects.h"
#include "support/serialize.h"

namespace tilesmith::remote {
namespace {

// A signal handler takes no closure.
std::atomic<Phase> phase = Phase::Connect;
std::atomic<int> replies = -1;

/// A worker that says why it dies can be told from a connection that drops.
void leave_last_words() {
  static std::vector<std::byte> spare_stack(size_t{1} << 16U);
  const stack_t stack = {.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int signal) {
    const struct {
      Header header;
      Death death;
    } words = {{.message = Message::Died, .bytes = sizeof(Death)},
               {static_cast<int32_t>(phase.load()), signal}};
    _exit(write(replies, &words, sizeof words) < 0 ? 2 : 1);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGALRM})
    sigaction(signal, &action, nullptr);
}

/// The worker dies when the time is up, wherever it runs and whoever still listens.
class TimeLimit {
 public:
  explicit TimeLimit(double seconds) { set(seconds); }
  ~TimeLimit() { set(0); }
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;

 private:
  static void set(double seconds) {
    const int64_t microseconds = std::llround(seconds * 1e6);
    const itimerval timer = {.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }
};

/// Whole pages, so that they can be made read-only.
Array map_bytes(int64_t count) {
  const size_t size = std::max<size_t>(count, 1);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw MissingDependency(fmt::format("not enough memory for {} bytes", count));
  return {Type::U8, {count}, {static_cast<std::byte*>(memory), [size](void* pages) {
                                munmap(pages, size);
                              }}};
}

class Server {
 public:
  Server(Channel channel, const ServerHooks& hooks) : channel_(channel), hooks_(hooks) {}

  void answer(const Header& header) {
    const auto fail = [&](Trouble::Cause cause, const std::string& message) {
      channel_.send(Message::Failed, serialize(Trouble{phase, cause, message}));
    };
    try {
      if (header.message == Message::Fill) return fill();
      const std::string request = channel_.body(header);
      // The reply's header has this end's version, for the other to report.
      if (header.version != protocol_version) return channel_.send(Message::Failed);
      if (header.message == Message::Fetch)
        return channel_.send(Message::Done, fetch(deserialize<uint64_t>(request)));
      channel_.send(Message::Done, reply_to(header.message, request));
    } catch (const Disconnected&) {
      throw;
    } catch (const UnfitKernel& error) {
      phase = Phase::Launch;
      fail(Trouble::Cause::Unfit, error.what());
    } catch (const InputError& error) {
      fail(phase == Phase::Run ? Trouble::Cause::BadInput : Trouble::Cause::Machinery,
           error.what());
    } catch (const InternalError& error) {
      fail(phase >= Phase::Launch ? Trouble::Cause::Fault : Trouble::Cause::Machinery,
           error.what());
    } catch (const std::bad_alloc&) {
      fail(Trouble::Cause::Machinery, "out of memory");
    } catch (const std::exception& error) {
      fail(Trouble::Cause::Machinery, error.what());
    }
  }

 private:
  std::string reply_to(Message message, const std::string& request) {
    phase = Phase::Allocate;
    switch (message) {
      case Message::Hello: return serialize(greet(deserialize<Greeting>(request)));
      case Message::Reserve: tensors_.push_back(map_bytes(deserialize<int64_t>(request))); break;
      case Message::Forget:
        loaded_.reset();
        tensors_.clear();
        break;
      case Message::Load: load(deserialize<Loading>(request)); break;
      case Message::Run: return serialize(run(deserialize<Runs>(request)));
      case Message::Keep: keep(); break;
      case Message::Inspect: return serialize(inspect(deserialize<std::vector<Shape>>(request)));
      default: throw Disconnected("a reply came in the place of a request");
    }
    return {};
  }

  MachineInfo greet(const Greeting& greeting) {
    phase = Phase::Connect;
    pool_.emplace(greeting.threads > 0 ? greeting.threads : available_cpus());
    if (greeting.kind == Target::Kind::Cpu) pin_threads(*pool_);
    if (greeting.kind == Target::Kind::Cuda) device_ = open_cuda_device();
    if (greeting.kind == Target::Kind::OpenCl) device_ = std::move(open_opencl_devices().front());
    leave_last_words();  // Drivers put in handlers of their own.
    return {.cpu = native_cpu(),
            .threads = pool_->workers(),
            .device = device_ ? std::optional(device_->info()) : std::nullopt};
  }

  void fill() {
    phase = Phase::Fill;
    const std::span<std::byte> bytes = tensors_.at(tensors_.size() - 1).bytes();
    channel_.read(bytes);
    // A kernel that writes to an input crashes, and spoils it for no other.
    mprotect(bytes.data(), bytes.size(), PROT_READ);
    channel_.send(Message::Done);
  }

  void load(Loading loading) {
    loaded_.reset();
    if (hooks_.before_load) hooks_.before_load(loading.package);
    if (device_) require_fit(loading.package.device_code.value().needs, device_->info());
    for (const uint64_t tensor : loading.constants)
      loading.package.plan.constants.push_back(tensors_.at(tensor));
    std::vector<Array> inputs;
    inputs.reserve(loading.inputs.size());
    for (const uint64_t tensor : loading.inputs) inputs.push_back(tensors_.at(tensor));
    loaded_.emplace(std::move(loading.package), std::move(inputs), pool_.value(), device_.get());
    phase = Phase::Launch;
    const TimeLimit limit(launch_limit_seconds);
    loaded_->launch();
  }

  std::vector<double> run(const Runs& runs) {
    phase = Phase::Run;
    std::vector<double> times(runs.count);
    for (double& milliseconds : times) {
      if (runs.cold_weights) loaded_.value().evict_weights();
      const TimeLimit limit(runs.limit_seconds);
      milliseconds = loaded_.value().run(runs.with_copies);
      if (hooks_.after_run)
        milliseconds += milliseconds_of([&] { hooks_.after_run(loaded_->outputs()); });
    }
    return times;
  }

  void keep() {
    constexpr size_t most_bytes = size_t{256} << 20U;
    baseline_.clear();
    for (const Array& output : loaded_.value().outputs()) {
      baseline_.push_back(output.bytes().size() <= most_bytes ? std::optional(output.clone())
                                                              : std::nullopt);
    }
  }

  std::vector<Elements> inspect(const std::vector<Shape>& wanted) {
    const std::span<const Array> outputs = loaded_.value().outputs();
    baseline_.resize(outputs.size());
    std::vector<Elements> found(outputs.size());
    for (size_t place = 0; place < outputs.size(); ++place) {
      auto& [offsets, bytes] = found[place];
      offsets = wanted.at(place);
      std::ranges::copy(suspects_in(outputs[place], baseline_[place]), std::back_inserter(offsets));
      const size_t width = size_of(outputs[place].type());
      for (const int64_t offset : offsets)
        bytes += as_text(outputs[place].bytes()).substr(offset * width, width);
    }
    baseline_.clear();
    return found;
  }

  std::string_view fetch(size_t place) {
    const std::span<const Array> outputs = loaded_.value().outputs();
    invariant(place < outputs.size(), "there is no such output");
    return as_text(outputs[place].bytes());
  }

  Channel channel_;
  const ServerHooks& hooks_;
  std::optional<ThreadPool> pool_;
  std::unique_ptr<Device> device_;
  std::vector<Array> tensors_;
  std::optional<LoadedPackage> loaded_;
  std::vector<std::optional<Array>> baseline_;
};

}  // namespace

int serve(const ServerHooks& hooks) {
  // Whatever a driver prints goes to standard error.
  replies = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const Channel channel = {.in = STDIN_FILENO, .out = replies};
  Server server(channel, hooks);
  try {
    for (;;) server.answer(channel.receive());
  } catch (const Disconnected&) {
    return 0;
  }
}

}  // namespace tilesmith::remote
