// From a fault in the finished kernel to the step, the pass or the rule that put it there.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "oracle/check/compilation.h"
#include "oracle/interpret/execution.h"

namespace tilesmith::oracle {

/// What the loop interpreter finds wrong with a kernel, if anything.
using Judge = std::function<std::optional<Fault>(const Kernel&)>;

/// The first step, or else the first pass, after which `judge` objects, with that objection. It is
/// a scan and no bisection: a later step can hide a fault that a still later one brings out again.
std::optional<Finding> first_culprit(const Case& tile, const Compilation& compilation,
                                     const Judge& judge);

/// Likewise, but among the passes it looks from the last one back, to the first kernel that is
/// right. Kernels of real sizes are far slower to judge before most passes have worked on them.
std::optional<Finding> last_culprit(const Case& tile, const Compilation& compilation,
                                    const Judge& judge);

/// A rule that fires in compiling the case, without which `fails` no longer holds, and which Z3
/// does not prove.
std::optional<std::string> guilty_rule(const Case& tile, const CheckOptions& options,
                                       const std::function<bool(const CheckOptions&)>& fails);

}  // namespace tilesmith::oracle
