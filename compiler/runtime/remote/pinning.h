// Keeping a worker's threads apart.
#pragma once

#include "runtime/thread_pool.h"

namespace tilesmith::remote {

/// Gives each thread a CPU of its own, if the pool has one for each that the process may use. The
/// system often wakes a thread on the CPU of its waker, and a measurement is over before it moves.
void pin_threads(ThreadPool& pool);

}  // namespace tilesmith::remote
