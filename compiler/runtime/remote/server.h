// The worker's side of the protocol.
#pragma once

#include <functional>

#include "runtime/remote/protocol.h"

namespace tilesmith::remote {

/// For tests, which make a worker misbehave.
struct ServerHooks {
  std::function<void(const Package&)> before_load;
  /// Within the time of a run.
  std::function<void(std::span<const Array> outputs)> after_run;
};

/// Answers requests on standard input and output, until the first closes. Returns the exit status.
int serve(const ServerHooks& hooks = {});

}  // namespace tilesmith::remote
