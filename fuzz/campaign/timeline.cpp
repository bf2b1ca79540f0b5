#include "fuzz/campaign/timeline.h"

#include <algorithm>

namespace tilesmith::fuzz {
namespace {

Moment joined(const Moment& earlier, Moment later) {
  later.own_bytes = std::max(later.own_bytes, earlier.own_bytes);
  later.worker_bytes = std::max(later.worker_bytes, earlier.worker_bytes);
  return later;
}

}  // namespace

void extend(std::vector<Moment>& timeline, const Moment& moment) {
  const size_t count = timeline.size();
  // The last stretch grows until it is as long as the others are on average.
  const auto is_short = [&] {
    const double start = timeline[count - 2].seconds;
    return timeline.back().seconds - start < 0.9 * start / static_cast<double>(count - 2);
  };
  if (count > 2 && is_short()) {
    timeline.back() = joined(timeline.back(), moment);
    return;
  }
  timeline.push_back(moment);
  if (timeline.size() <= most_moments) return;
  for (size_t i = 1; 2 * i <= most_moments; ++i)
    timeline[i] = joined(timeline[(2 * i) - 1], timeline[2 * i]);
  timeline.resize((most_moments / 2) + 1);
}

}  // namespace tilesmith::fuzz
