// `--precision`: what it makes of a file, and what that costs.
#pragma once

#include "cli/command.h"
#include "cli/job/job_options.h"
#include "ir/case.h"

namespace tilesmith::cli {

/// Whether it asks for less than the file says.
bool lowers_precision(const JobArguments& arguments);

/// Without its expectations, which are of another workload. Throws InputError if it has a schedule.
Case with_precision(Case tile, const JobArguments& arguments);

/// Runs the file both as it is and as asked for, on this machine's CPU, and says how far each
/// output moves. It takes the given inputs, or else the data sets beside a model, or else generated
/// ones. Does nothing unless the precision is lowered.
void report_precision(const JobArguments& arguments, const Console& console, Outcome& outcome);

}  // namespace tilesmith::cli
