// Times kernels on a worker, and tells their failures from the worker's own.
#pragma once

#include <cmath>
#include <functional>

#include "remote/package.h"
#include "tune/failure.h"

namespace tilesmith::tune {

struct Pace {
  double limit_seconds = 0;  ///< For one run.
  /// A kernel whose first run takes longer is not run again.
  double hopeless_ms = INFINITY;
  /// As in a model, whose other tasks leave none of a task's weights in the caches.
  bool cold_weights = false;
};

/// For a candidate, given the times of its task's default schedule and of the best so far.
Pace pace_for(double default_ms, double best_ms);

class Measurer {
 public:
  /// Something more to ask of the worker, while the kernel is still loaded.
  using Afterwards = std::function<void(remote::Worker&)>;

  explicit Measurer(remote::WorkerOptions options) : worker_(std::move(options)) {}

  /// Throws MachineryFailure if no try reaches the worker.
  remote::MachineInfo connect();

  /// The median milliseconds of warm runs. A failure of the machinery is tried again on a new
  /// worker, and so is a first crash, which an earlier kernel may have caused. `on_retry` hears
  /// of the former.
  Fallible<double> time(const remote::KernelPackage& kernel, const Arrays& values, const Pace& pace,
                        const Afterwards& afterwards = {},
                        const std::function<void(const Failure&)>& on_retry = {});

  /// How many workers have been lost, and with them whatever they kept.
  int64_t losses() const { return losses_; }

 private:
  double time_once(const remote::KernelPackage& kernel, const Arrays& values, const Pace& pace);

  remote::Worker worker_;
  int64_t losses_ = 0;
};

}  // namespace tilesmith::tune
