// What the sampling steps choose among.
#pragma once

#include "ir/site.h"
#include "support/choices.h"

namespace tilesmith {

inline constexpr int64_t usual_innermost_factor = 16;

/// Deals the prime factors of `extent` out at random. A limit that is not positive is none.
std::vector<int64_t> deal_factors(Choices& choices, int64_t extent, size_t count,
                                  int64_t innermost_limit);

/// With their repeats, in rising order.
std::vector<int64_t> prime_factors(int64_t number);

/// The loops around all the readers of a tensor.
LoopPath places_for(std::span<const Site> readers);

}  // namespace tilesmith
