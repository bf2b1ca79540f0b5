// Opens the sizes of a generated workload.

#pragma once

#include "ir/workload.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// `workload`, with sizes in the place of some of its extents and of the constants that go with
/// them. Of many tries, only those that the compiler finds valid are kept, so it may have none.
Workload with_open_sizes(Choices& choices, Workload workload);

}  // namespace tilesmith::fuzz
