#include "runtime/thread_pool.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "support/error.h"

namespace tilesmith {
namespace {

/// The next loop of a model comes sooner than a sleeping thread would wake.
constexpr std::chrono::microseconds spin_time{200};

/// Returns the first value of `word` that is `wanted`.
template <class Wanted>
uint32_t wait_for(const std::atomic<uint32_t>& word, Wanted wanted) {
  const auto spin_until = std::chrono::steady_clock::now() + spin_time;
  for (;;) {
    const uint32_t value = word.load();
    if (wanted(value)) return value;
    if (std::chrono::steady_clock::now() > spin_until) word.wait(value);
  }
}

}  // namespace

int available_cpus() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

// The caller never waits for a helper that has not joined the loop, so a helper that is asleep or
// has lost its CPU costs nothing.
struct ThreadPool::State {
  static constexpr uint32_t open = 1U << 31U;

  int workers = 1;
  Task task = nullptr;
  void* closure = nullptr;
  int64_t count = 0;
  alignas(64) std::atomic<int64_t> next = 0;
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

  /// Shares shrink as the loop runs out, so that few are taken and the workers end together.
  void take_shares(int worker) {
    for (int64_t begin = next.load(); begin < count;) {
      const int64_t end = begin + std::max<int64_t>((count - begin) / (int64_t{2} * workers), 1);
      if (!next.compare_exchange_weak(begin, end)) continue;
      task(closure, begin, end, worker);
      begin = next.load();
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
  state_->workers = std::max(workers, 1);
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
  return state_->workers;
}

void ThreadPool::run(Task task, void* closure, int64_t count) {
  if (count <= 0) return;
  State& state = *state_;
  if (state.workers == 1 || count == 1) return task(closure, 0, count, 0);
  state.task = task;
  state.closure = closure;
  state.count = count;
  state.next = 0;
  state.door |= State::open;
  ++state.loops_started;
  state.loops_started.notify_all();
  state.take_shares(0);
  state.door &= ~State::open;
  wait_for(state.door, [](uint32_t inside) { return inside == 0; });
}

}  // namespace tilesmith
