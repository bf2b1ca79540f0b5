#include "tune/measurer.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "support/median.h"

namespace tilesmith::tune {
namespace {

constexpr int tries = 4;
/// A device may finish compiling a kernel only when it is first launched.
constexpr double first_launch_seconds = 60;
/// One run this long is timed well enough.
constexpr double long_run_ms = 200;

/// A lost connection may need a moment to come back.
void pause_before(int attempt) {
  if (attempt > 1) std::this_thread::sleep_for(std::chrono::milliseconds(100 << attempt));
}

}  // namespace

Pace pace_for(double default_ms, double best_ms) {
  // The first run also pays for its pages.
  return {.limit_seconds = 2 + (5 * default_ms / 1000), .hopeless_ms = 20 + (2 * best_ms)};
}

remote::MachineInfo Measurer::connect() {
  for (int attempt = 0;; pause_before(++attempt)) {
    try {
      return worker_.machine();
    } catch (const remote::MachineryFailure&) {
      if (attempt == 1) throw;
    }
  }
}

double Measurer::time_once(const remote::KernelPackage& kernel, const Arrays& values,
                           const Pace& pace) {
  kernel.load(worker_, values);
  remote::Runs runs = {.limit_seconds = pace.limit_seconds, .with_copies = false};
  if (worker_.machine().device)
    worker_.run({.limit_seconds = pace.limit_seconds + first_launch_seconds, .with_copies = false});
  const double first = worker_.run(runs).at(0);
  if (first > pace.hopeless_ms || (worker_.machine().device && first > long_run_ms)) return first;

  constexpr double repeat_ms = 20;  // For all the repeats together.
  runs.cold_weights = pace.cold_weights;
  runs.count = first > long_run_ms ? 1 : std::lround(std::clamp(repeat_ms / first, 3.0, 201.0)) | 1;
  const std::vector<double> times = worker_.run(runs);
  invariant(!times.empty(), "a worker timed no run");
  return std::max(median(times), 1e-6);
}

Fallible<double> Measurer::time(const remote::KernelPackage& kernel, const Arrays& values,
                                const Pace& pace, const Afterwards& afterwards,
                                const std::function<void(const Failure&)>& on_retry) {
  using Cause = remote::KernelFailure::Kind;
  using enum Failure::Kind;
  bool has_crashed = false;
  for (int attempt = 1;; pause_before(attempt++)) {
    try {
      const double ms = time_once(kernel, values, pace);
      if (afterwards) afterwards(worker_);
      return ms;
    } catch (const remote::MachineryFailure& error) {
      ++losses_;
      const Failure failure = {Machinery, std::string(to_string(error.phase)), error.what()};
      if (attempt >= tries) return std::unexpected(failure);
      if (on_retry) on_retry(failure);
    } catch (const remote::KernelFailure& error) {
      ++losses_;
      if (error.kind == Cause::Crash && !std::exchange(has_crashed, true)) continue;
      const Failure::Kind kind = error.kind == Cause::Crash  ? Crash
                                 : error.kind == Cause::Hang ? Hang
                                                             : Unfit;
      return std::unexpected(Failure{kind, std::string(to_string(error.phase)), error.what()});
    }
  }
}

}  // namespace tilesmith::tune
