// Child processes for the tuner.
#pragma once

#include "tune/isolation.h"

namespace tilesmith::fuzz {

/// A `tune::Isolation`, with a process for each piece of work and one at a time on each CPU.
std::vector<tune::Fallible<std::string>> in_children(
    size_t count, const std::function<std::string(size_t)>& work);

}  // namespace tilesmith::fuzz
