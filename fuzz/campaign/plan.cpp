#include "fuzz/campaign/plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tilesmith::fuzz {

Clock::duration length_of_round(Clock::duration whole, Clock::duration left) {
  using namespace std::chrono_literals;
  const auto usual = std::clamp<Clock::duration>(whole / 8, 1min, 10min);
  return left < usual + usual / 2 ? left : usual;
}

std::vector<int64_t> shares_for(std::span<const FuzzTarget* const> targets,
                                std::span<const Gain> gains) {
  constexpr double most = 4;
  Gain all;
  for (const Gain& gain : gains) all = {all.features + gain.features, all.seconds + gain.seconds};
  const auto rate = [](const Gain& gain) {
    return static_cast<double>(gain.features) / gain.seconds;
  };
  std::vector<int64_t> shares;
  for (size_t i = 0; i < targets.size(); ++i) {
    const bool is_known = all.features > 0 && gains[i].seconds > 0;
    const double factor = is_known ? std::clamp(rate(gains[i]) / rate(all), 1 / most, most) : 1;
    shares.push_back(std::llround(most * factor * targets[i]->share));
  }
  return shares;
}

std::vector<std::vector<Slice>> plan_slices(std::span<const int64_t> shares, Clock::duration time,
                                            std::optional<int64_t> cases, int jobs) {
  // Lays the shares end to end, and cuts that line into equal parts.
  const int64_t total = std::accumulate(shares.begin(), shares.end(), int64_t{0});
  std::vector<std::vector<Slice>> slices(static_cast<size_t>(jobs));
  if (total == 0) return slices;
  // However small its share, each target gets a case if there are enough.
  const int64_t least = cases && *cases >= std::ssize(shares) ? 1 : 0;
  const auto cases_up_to = [&](int64_t place) {
    const int64_t shared = *cases - (least * std::ssize(shares));
    return static_cast<int64_t>(__int128{shared} * place / (__int128{total} * jobs));
  };
  int64_t place = 0;
  for (size_t target = 0; target < shares.size(); ++target) {
    const int64_t end = place + (shares[target] * jobs);
    while (place < end) {
      const int64_t job = place / total;
      const int64_t next = std::min(end, (job + 1) * total);
      slices[static_cast<size_t>(job)].push_back(
          {.target = target,
           .time = time / total * (next - place),
           .cases = cases ? cases_up_to(next) - cases_up_to(place) + (next == end ? least : 0)
                          : INT64_MAX});
      place = next;
    }
  }
  return slices;
}

}  // namespace tilesmith::fuzz
