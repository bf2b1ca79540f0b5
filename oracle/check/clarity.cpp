#include "oracle/check/clarity.h"

#include <algorithm>
#include <cmath>

namespace tilesmith::oracle {

double typical_of(std::vector<double> sizes) {
  std::erase_if(sizes, [](double size) { return size == 0 || !std::isfinite(size); });
  if (sizes.empty()) return 0;
  const auto quartile = sizes.begin() + (std::ssize(sizes) / 4);
  std::ranges::nth_element(sizes, quartile);
  return *quartile;
}

void Doubts::add(const std::string& output, std::span<const Clarity> each) {
  std::vector<Clarity>& best = outputs_[output];
  best.resize(std::max(best.size(), each.size()));
  std::ranges::transform(each, best, best.begin(), std::ranges::max);
}

int64_t Doubts::count() const {
  int64_t count = 0;
  for (const auto& [name, each] : outputs_) count += std::ranges::count(each, Clarity::Undecided);
  return count;
}

}  // namespace tilesmith::oracle
