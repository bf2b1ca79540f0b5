#include "autoschedule/decider.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ir/array.h"
#include "schedule/sampling.h"

namespace tilesmith {
namespace {

size_t nearest(std::span<const int64_t> values, int64_t wanted) {
  const auto distance = [&](int64_t value) {
    return std::abs(std::asinh(value) - std::asinh(wanted));
  };
  return std::ranges::min_element(values, {}, distance) - values.begin();
}

std::vector<int64_t> divisors_of(int64_t number) {
  std::vector<int64_t> divisors;
  for (int64_t low = 1; low * low <= number; ++low) {
    if (number % low == 0) divisors.insert(divisors.end(), {low, number / low});
  }
  return divisors;
}

}  // namespace

Decider::Decider(Decisions wanted, std::optional<uint64_t> seed)
    : wanted_(std::move(wanted)), seed_(seed) {
  if (seed) choices_.emplace(*seed);
}

const std::vector<int64_t>* Decider::wanted(const std::string& name, size_t count) const {
  const auto found = wanted_.find(name);
  return found != wanted_.end() && found->second.size() == count ? &found->second : nullptr;
}

size_t Decider::category(const std::string& name, std::span<const int64_t> values,
                         std::span<const unsigned> weights, int64_t usual) {
  if (const auto* value = wanted(name, 1)) return nearest(values, value->front());
  return choices_ ? choices_->weighted(weights) : nearest(values, usual);
}

std::vector<int64_t> Decider::factors(const std::string& name, std::vector<int64_t> usual,
                                      int64_t innermost_limit) {
  int64_t left = element_count(usual);
  const auto* model = wanted(name, usual.size());
  if (model == nullptr) {
    return choices_ && choices_->chance(2, 3)
               ? deal_factors(*choices_, left, usual.size(), innermost_limit)
               : usual;
  }
  for (size_t level = usual.size() - 1; level > 0; --level) {
    std::vector<int64_t> divisors = divisors_of(left);
    if (level + 1 == usual.size() && innermost_limit > 0)
      std::erase_if(divisors, [&](int64_t divisor) { return divisor > innermost_limit; });
    usual[level] = divisors[nearest(divisors, (*model)[level])];
    left /= usual[level];
  }
  usual[0] = left;
  return usual;
}

int64_t Decider::place(const std::string& name, int64_t count, int64_t usual) {
  if (const auto* depth = wanted(name, 1)) {
    usual = depth->front();
  } else if (choices_ && choices_->chance(1, 3)) {
    usual = choices_->between(-1, count - 1);
  }
  return std::clamp<int64_t>(usual, -1, count - 1);
}

std::string Decider::describe() const {
  return fmt::format("the decisions {} and {}", wanted_,
                     seed_ ? fmt::format("the seed {}", *seed_) : "no seed");
}

}  // namespace tilesmith
