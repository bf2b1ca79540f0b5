// Tells a harmful read of shared or local memory from one that the compiler only took early.
//
// The problem. An optimizer may load from an array of the kernel's own before it knows that the
// value is needed. In `if (t == 0) s[0] = 1; ...; if (t == 0) use(s[0]);` NVRTC lets every other
// thread load `s[0]`, which is unwritten and races with thread 0, and then drops the value.
//
// The method. Such a read is only a doubt at first, and gets garbage. A read that races with a
// later write has got its value by then, so the element is noted. If there were doubts, the kernel
// runs again with two kinds of garbage, in the noted elements too. The first doubt is a fault
// unless all three runs give the same bits. Reads of global memory are never in doubt.
#pragma once

#include <functional>

#include "oracle/interpret/ptx/memory.h"

namespace tilesmith::oracle::ptx {

/// `run` fills a fresh memory, launches its kernels and returns their outputs. No tensor may need
/// more than `limit` records. Throws a Fault.
Arrays run_judging_doubts(const std::function<Arrays(Memory&)>& run, int64_t limit = INT64_MAX);

}  // namespace tilesmith::oracle::ptx
