// The verifier: whether a program is well formed. Whether it is right is for the oracles to say.
#pragma once

#include <string_view>

#include "ir/kernel.h"
#include "ir/program.h"

namespace tilesmith {

/// Each throws an InternalError whose message starts with `culprit`, the step or pass just run.
void verify(const Program& program, std::string_view culprit);
void verify(const Kernel& kernel, std::string_view culprit);
/// For the end of lowering, when a launch allocates only what its block or a thread can hold.
void verify_lowered(const Kernel& kernel, std::string_view culprit);

}  // namespace tilesmith
