// The cases of a campaign whose native runs wait, until there are enough to share an LLVM module.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "fuzz/target.h"
#include "oracle/check/native_batch.h"

namespace tilesmith::fuzz {

/// The phase in which LLVM works on a whole batch. A death there does not tell which case is at
/// fault: that shows when each runs alone.
inline constexpr std::string_view batch_phase = "batch";

/// One queue for each CPU and level of optimization, since a module has one of each.
class NativeQueues {
 public:
  /// A larger batch gains no more.
  static constexpr size_t batch_size = 16;

  /// `on_backlog` hears the texts of all the cases that wait, each ended by a NUL, whenever those
  /// change. A case leaves them just before its code runs.
  NativeQueues(const FuzzTarget& target, std::function<void(std::string_view)> on_backlog)
      : target_(target), on_backlog_(std::move(on_backlog)) {}

  /// `check`, but the native runs may wait. `options` are for `variant`.
  Verdict check(const Case& tile, std::string_view text, const Variant& variant,
                CheckOptions options);

  /// Builds and runs each queue that has at least so many cases. Those that fail go to
  /// `context.on_late_failure`.
  void run(size_t at_least, Context& context);

 private:
  struct Waiting {
    std::string text;
    Variant variant;
  };
  struct Queue {
    Queue(const Cpu& cpu, Optimization level) : batch(cpu, level) {}

    oracle::NativeBatch batch;
    std::deque<Waiting> waiting;  ///< In the batch's order.
  };

  void run(Queue& queue, Context& context);
  void post_backlog() const;

  const FuzzTarget& target_;
  std::function<void(std::string_view)> on_backlog_;
  std::map<std::pair<std::string, Optimization>, Queue> queues_;
};

}  // namespace tilesmith::fuzz
