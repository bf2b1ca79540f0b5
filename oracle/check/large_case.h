// The oracle for a case that is too large for the loop interpreter.
#pragma once

#include "oracle/check/compilation.h"

namespace tilesmith::oracle {

/// Verifies the kernel. A difference is the verdict's finding, blamed on the step or the pass
/// after which the fingerprints are wrong. Returns whether the kernel is known to be right.
bool verify_large_case(const Case& tile, const SizeValues& sizes, const Compilation& compilation,
                       const CheckOptions& options, Verdict& verdict);

}  // namespace tilesmith::oracle
