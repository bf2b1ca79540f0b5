// The native run as an oracle: a kernel's code on one set of inputs, held to the reference.
#pragma once

#include <optional>
#include <string_view>

#include "oracle/check/answers.h"
#include "oracle/check/check.h"

namespace tilesmith::oracle {

/// One set of inputs at one choice of sizes. It owns all that its answers point to, so it may
/// outlive the check that made it, but must not move.
struct Sitting {
  Workload workload;  ///< At `sizes`.
  SizeValues sizes;
  Arrays inputs;
  ValueStyle style;
  std::optional<Answers> answers = {};
  /// What a fault of native code is blamed on.
  std::string_view suspect = {};
};

/// Runs `build`, which generates code for `kernel`. What that throws is the finding.
std::optional<Finding> attempt_codegen(const Kernel& kernel, Optimization level,
                                       const CheckOptions& options,
                                       const std::function<void()>& build);

/// `code` is that of `kernel` at `level`.
std::optional<Finding> judge_native_run(const Kernel& kernel, Optimization level,
                                        const CompiledKernel& code, Sitting& sitting,
                                        ThreadPool& pool, const CheckOptions& options,
                                        Verdict& verdict);

/// Opens the finding's message with the open sizes at which it showed, if there are any.
void name_sizes(Finding& finding, const SizeValues& sizes);

}  // namespace tilesmith::oracle
