// Saving what can still be read of a damaged tuning database.
#pragma once

#include <cstdint>
#include <string>

namespace tilesmith::tune {

/// Writes a sound database to `copy`, and returns the number of trials in it. Throws InputError or
/// MissingDependency.
int64_t recover_database(const std::string& damaged, const std::string& copy);

}  // namespace tilesmith::tune
