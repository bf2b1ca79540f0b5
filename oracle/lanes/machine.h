// The lane machine: an interpreter that is fast enough for kernels of real sizes, because each of
// its steps works on all the lanes of a vector loop, or on 64 threads of a block.
//
// It finds stray, misaligned and racing accesses, and divergent barriers. A read of unwritten or
// overwritten memory is no fault to it, but gives a word that no right program computes.
#pragma once

#include "oracle/interpret/execution.h"
#include "oracle/lanes/program.h"

namespace tilesmith::oracle {

struct LaneRun {
  int64_t most_steps = INT64_MAX;
  /// Only the `part`th of `parts` of each parallel loop runs.
  int64_t part = 0;
  int64_t parts = 1;
  bool finds_races = true;
};

/// `parameters` has the words of each of the kernel's. Throws a Fault, or CannotFollow.
void run_lanes(const LaneProgram& program, const Algebra& algebra,
               std::span<const Array> parameters, const LaneRun& run = {});

/// `inputs` has the words of the inputs and the consts, and the execution those of the outputs.
/// Throws CannotFollow.
Execution execute(const LaneProgram& program, const Algebra& algebra, const Arrays& inputs,
                  int64_t most_steps);

}  // namespace tilesmith::oracle
