// How many threads this process can keep busy.
#pragma once

namespace tilesmith {

/// The CPUs that it may run on, or fewer if its control group has a quota.
int available_cpus();

}  // namespace tilesmith
