// The threads that run parallel loops.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/stack.h"
#include "support/machine/available_cpus.h"

namespace tilesmith {

inline constexpr int max_workers = 1024;

/// Used by one caller at a time, which is itself worker 0. The others block signals, and keep the
/// default floating-point mode. In the child of a `fork`, the first loop starts them anew.
class ThreadPool {
 public:
  /// Runs the iterations [begin, end) of a loop.
  using Task = void (*)(void* closure, int64_t begin, int64_t end, int64_t worker);

  /// Throws MissingDependency if the threads cannot be started.
  explicit ThreadPool(int workers = available_cpus());
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int workers() const;
  /// Returns when all of [0, count) has run.
  void run(Task task, void* closure, int64_t count);
  /// For the caller to run kernels on. It is as deep as the others' stacks.
  const Stack& stack() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesmith
