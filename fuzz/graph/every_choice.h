// What a planner is held to, where there are few enough plans to try them all.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "graph/layouts/selection.h"

namespace tilesmith::fuzz {

/// `options` has the number that each node can choose from.
inline double least_of_every_choice(std::span<const size_t> options,
                                    const std::function<double(const Selection::Choice&)>& cost,
                                    Selection::Choice made = {}) {
  if (made.size() == options.size()) return cost(made);
  double least = INFINITY;
  for (made.push_back(0); made.back() < options[made.size() - 1]; ++made.back())
    least = std::min(least, least_of_every_choice(options, cost, made));
  return least;
}

}  // namespace tilesmith::fuzz
