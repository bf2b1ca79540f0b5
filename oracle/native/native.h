// The native run: generated code, on guarded and poisoned memory.
#pragma once

#include "driver/compiled_kernel.h"
#include "lower/open_sizes.h"
#include "oracle/interpret/execution.h"
#include "oracle/native/guarded.h"

namespace tilesmith::oracle {

/// `inputs` has the inputs and the consts. An access that reaches a guard page kills the process.
Execution run_native(const CompiledKernel& code, const Arrays& inputs, ThreadPool& pool,
                     GuardedBytes::Flush flush = GuardedBytes::Flush::End);
/// For code with open sizes.
Execution run_native(const CompiledKernel& code, const KernelCall& call, const Arrays& inputs,
                     ThreadPool& pool, GuardedBytes::Flush flush);

}  // namespace tilesmith::oracle
