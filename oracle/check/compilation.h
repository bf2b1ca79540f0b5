// A case's way through the compiler, with what each pass made of it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "oracle/check/check.h"
#include "tune/platform.h"

namespace tilesmith::oracle {

struct PassOutput {
  std::string pass;
  Kernel kernel;
};

/// It ends in a kernel, a refusal or an internal error.
struct Compilation {
  std::optional<Schedule> schedule;  ///< After the last step that was accepted.
  std::vector<PassOutput> passes;

  std::optional<Kernel> kernel;
  std::optional<Refusal> refusal;
  std::optional<size_t> refused_step;
  std::optional<Finding> error;
};

/// That of the runner, or else of the options.
tune::Platform platform_of(const Target& target, const CheckOptions& options);

/// The case has been validated, and its trace checked.
Compilation compile_case(const Case& tile, const CheckOptions& options);

/// Runs `act` under the name `activity`. Anything that it throws, but for bad input and what the
/// machine lacks, is an internal error to be blamed on that activity.
std::optional<Finding> attempt(std::string_view activity, const CheckOptions& options,
                               const std::function<void()>& act);

}  // namespace tilesmith::oracle
