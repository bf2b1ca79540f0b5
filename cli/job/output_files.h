// The files that a run's outputs go to.
#pragma once

#include <map>
#include <string>

#include "cli/job/job.h"

namespace tilesmith::cli {

/// By the outputs' names.
using OutputFiles = std::map<std::string, std::string>;

/// Each is `folder/NAME.npy`. A model's names may be any text, so `/`, `\`, `%`, control characters
/// and a leading `.` are percent-encoded, and a name too long for a file is cut and numbered.
/// Throws InputError if one may not be written.
OutputFiles output_files(const Job& job, const std::string& folder);

/// All of them or none.
void write_outputs(const OutputFiles& files, const Arrays& outputs);

}  // namespace tilesmith::cli
