#pragma once

namespace tilesmith {

/// Kills this process's children, theirs and so on, and returns when they can do nothing more.
void kill_descendants();

}  // namespace tilesmith
