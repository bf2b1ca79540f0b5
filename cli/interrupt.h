// Stopping in good order.
#pragma once

#include <functional>

namespace tilesmith::cli {

/// From now on Ctrl-C and SIGTERM only make the result true, so that the report is still written. A
/// second one ends the process.
std::function<bool()> watch_for_interrupt();

}  // namespace tilesmith::cli
