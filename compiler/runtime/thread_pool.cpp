#include "runtime/thread_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "support/error.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// The next loop of a model comes sooner than a sleeping thread would wake.
constexpr std::chrono::microseconds spin_time{200};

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
  std::vector<std::jthread> helpers;

  ~State() {
    stopping = true;
    ++loops_started;
    loops_started.notify_all();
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

  void help(int worker) {
    for (uint32_t seen = 0; !stopping;) {
      seen = wait_for(loops_started, [&](uint32_t started) { return started != seen; });
      if ((door++ & open) != 0) take_shares(worker);
      if (--door == 0) door.notify_one();
    }
  }
};

ThreadPool::ThreadPool(int workers) : state_(std::make_unique<State>()) {
  state_->parts = std::vector<State::Part>(std::max(workers, 1));
  for (int worker = 1; worker < workers; ++worker) {
    try {
      state_->helpers.emplace_back([state = state_.get(), worker] { state->help(worker); });
    } catch (const std::system_error& error) {
      throw MissingDependency(
          fmt::format("only {} of {} threads could be started: {}", worker, workers, error.what()));
    }
  }
}

ThreadPool::~ThreadPool() = default;

int ThreadPool::workers() const {
  return static_cast<int>(state_->parts.size());
}

void ThreadPool::run(Task task, void* closure, int64_t count) {
  if (count <= 0) return;
  State& state = *state_;
  if (workers() == 1 || count == 1) return task(closure, 0, count, 0);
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
