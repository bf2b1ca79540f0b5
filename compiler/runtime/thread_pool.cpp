#include "runtime/thread_pool.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <vector>

#include "runtime/guest.h"
#include "support/error.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// The next loop of a model comes sooner than a sleeping thread would wake.
constexpr std::chrono::microseconds spin_time{200};

/// A kernel has 64 KiB of buffers there, and the registers that it spills.
constexpr size_t kernel_stack_bytes = size_t{8} << 20U;

/// Leaves the core to its other hardware thread for a moment.
void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

/// Returns the first value of `word` that is `wanted`.
template <class Wanted>
uint32_t wait_for(const std::atomic<uint32_t>& word, Wanted wanted) {
  const auto spin_until = std::chrono::steady_clock::now() + spin_time;
  for (;;) {
    const uint32_t value = word.load();
    if (wanted(value)) return value;
    if (std::chrono::steady_clock::now() > spin_until) word.wait(value);
    relax();
  }
}

}  // namespace

// The caller never waits for a helper that has not joined the loop, so a helper that is asleep or
// has lost its CPU costs nothing.
struct ThreadPool::State {
  static constexpr uint32_t open = 1U << 31U;

  /// The iterations that one worker starts on. From loop to loop it so gets the same part of a
  /// tensor, which its own cache still holds.
  struct alignas(64) Part {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  std::vector<Part> parts;
  Task task = nullptr;
  void* closure = nullptr;
  alignas(64) std::atomic<uint32_t> loops_started = 0;
  /// The helpers inside the loop, and `open` while more may enter.
  std::atomic<uint32_t> door = 0;
  std::atomic<bool> stopping = false;
  std::atomic<int> helpers_numbered = 0;
  std::vector<pthread_t> helpers;
  uint32_t generation = 0;  ///< Of the process that the helpers live in.
  Stack stack{kernel_stack_bytes};

  ~State() {
    if (generation != process_generation()) return;
    stopping = true;
    ++loops_started;
    loops_started.notify_all();
    for (const pthread_t helper : helpers) pthread_join(helper, nullptr);
  }

  /// Returns the `errno` of the first that could not be started. The others then do its part.
  int start_helpers() {
    generation = process_generation();
    helpers.clear();
    helpers_numbered = 0;
    door = 0;
    // A thread inherits these.
    const BlockedSignals blocked;
    const DefaultFloatMode mode;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kernel_stack_bytes);
    const auto live = [](void* state) -> void* {
      static_cast<State*>(state)->help();
      return nullptr;
    };
    int failure = 0;
    for (pthread_t helper = {}; helpers.size() + 1 < parts.size() &&
                                (failure = pthread_create(&helper, &attributes, live, this)) == 0;)
      helpers.push_back(helper);
    pthread_attr_destroy(&attributes);
    return failure;
  }

  /// Its own part first, and then what is left of the others. Shares shrink as a part runs out, so
  /// that few are taken and the workers end together.
  void take_shares(int worker) {
    for (size_t turn = 0; turn < parts.size(); ++turn) {
      Part& part = parts[(worker + turn) % parts.size()];
      for (int64_t begin = part.next.load(); begin < part.end;) {
        const int64_t end = begin + std::max<int64_t>((part.end - begin) / 4, 1);
        if (!part.next.compare_exchange_weak(begin, end)) continue;
        task(closure, begin, end, worker);
        begin = part.next.load();
      }
    }
  }

  void help() {
    const int worker = ++helpers_numbered;
    for (uint32_t seen = 0; !stopping;) {
      seen = wait_for(loops_started, [&](uint32_t started) { return started != seen; });
      if ((door++ & open) != 0) take_shares(worker);
      if (--door == 0) door.notify_one();
    }
  }
};

ThreadPool::ThreadPool(int workers) : state_(std::make_unique<State>()) {
  state_->parts = std::vector<State::Part>(std::max(workers, 1));
  state_->helpers.reserve(state_->parts.size());
  if (const int failure = state_->start_helpers(); failure != 0) {
    throw MissingDependency(fmt::format("only {} of {} threads could be started: {}",
                                        state_->helpers.size() + 1, workers,
                                        std::strerror(failure)));
  }
}

ThreadPool::~ThreadPool() = default;

int ThreadPool::workers() const {
  return static_cast<int>(state_->parts.size());
}

const Stack& ThreadPool::stack() const {
  return state_->stack;
}

void ThreadPool::run(Task task, void* closure, int64_t count) {
  if (count <= 0) return;
  State& state = *state_;
  if (workers() == 1 || count == 1) return task(closure, 0, count, 0);
  if (state.generation != process_generation()) state.start_helpers();
  state.task = task;
  state.closure = closure;
  int64_t begin = 0;
  int64_t left = workers();
  for (State::Part& part : state.parts) {
    part.next.store(begin, std::memory_order_relaxed);
    part.end = begin += ceil_div(count - begin, left);
    --left;
  }
  state.door |= State::open;
  ++state.loops_started;
  state.loops_started.notify_all();
  state.take_shares(0);
  state.door &= ~State::open;
  wait_for(state.door, [](uint32_t inside) { return inside == 0; });
}

}  // namespace tilesmith
