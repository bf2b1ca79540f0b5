// How many threads this process can keep busy.
#pragma once

#include <optional>
#include <string>

namespace tilesmith {

/// The CPUs that it may run on, or fewer if its control group has a quota.
int available_cpus();

/// The least quota, in whole CPUs, of a control group such as `/a/b` and those above it. `root` is
/// where version 2 of the hierarchy is mounted.
std::optional<int> cpu_quota(const std::string& root, std::string group);

}  // namespace tilesmith
