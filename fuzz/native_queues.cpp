#include "fuzz/native_queues.h"

#include <fmt/core.h>

#include <cstdlib>

#include "fuzz/tiles.h"

namespace tilesmith::fuzz {
namespace {

/// An error of LLVM's names no case, any more than a crash does, and so is made into one.
void build_or_abort(oracle::NativeBatch& batch) try {
  batch.build();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  std::abort();
}

}  // namespace

Verdict NativeQueues::check(const Case& tile, std::string_view text, const Variant& variant,
                            CheckOptions options) {
  const Optimization level = variant.optimization.value();
  Queue& queue = queues_.try_emplace({variant.cpu.name, level}, variant.cpu, level).first->second;
  options.batch = &queue.batch;
  Verdict verdict = tilesmith::check(tile, options);
  if (queue.batch.size() > queue.waiting.size()) {
    queue.waiting.push_back({std::string(text), variant});
    post_backlog();
  }
  return verdict;
}

void NativeQueues::run(size_t at_least, Context& context) {
  for (auto queue = queues_.begin(); queue != queues_.end();) {
    const bool is_due = queue->second.waiting.size() >= at_least;
    if (is_due) run(queue->second, context);
    queue = is_due ? queues_.erase(queue) : std::next(queue);
  }
}

void NativeQueues::run(Queue& queue, Context& context) {
  context.on_attempt(queue.waiting.front().text);
  use_variant(context, queue.waiting.front().variant);
  context.on_phase(batch_phase);
  build_or_abort(queue.batch);
  context.counters.observe("cases in a batch", std::ssize(queue.waiting));

  for (size_t place = 0; !queue.waiting.empty(); ++place) {
    const Waiting next = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    // From here on a death is this case's, and the next worker must not meet it again.
    context.on_attempt(next.text);
    post_backlog();
    const std::optional<Failure> failure = run_as_case(target_, context, [&] {
      const Verdict verdict = queue.batch.run(place, options_for(context, next.variant));
      count(context.counters, verdict);
      return failure_of(verdict, context);
    });
    if (failure) context.on_late_failure(*failure, next.text);
  }
}

void NativeQueues::post_backlog() const {
  std::string backlog;
  for (const auto& [key, queue] : queues_) {
    for (const Waiting& each : queue.waiting) backlog.append(each.text).push_back('\0');
  }
  on_backlog_(backlog);
}

}  // namespace tilesmith::fuzz
