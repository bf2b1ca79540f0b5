// Writes a run's outputs, all of them or none.
#pragma once

#include <map>
#include <string>

#include "ir/array.h"

namespace tilesmith::cli {

/// Writes each as `folder/NAME.npy`, and returns those paths by name. A model's names may be any
/// text, so `/`, `\`, `%`, control characters and a leading `.` are percent-encoded, and a name too
/// long for a file is cut and numbered. Throws InputError.
std::map<std::string, std::string> write_outputs(const std::string& folder, const Arrays& outputs);

}  // namespace tilesmith::cli
