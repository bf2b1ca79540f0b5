// A campaign's course, in a bounded number of moments.
#pragma once

#include "fuzz/campaign/result.h"

namespace tilesmith::fuzz {

inline constexpr size_t most_moments = 240;

/// Adds a later moment. Moments stay about evenly spaced, the last is always the newest, and no
/// peak of memory is lost.
void extend(std::vector<Moment>& timeline, const Moment& moment);

}  // namespace tilesmith::fuzz
