#include "support/choices.h"

#include <numeric>

#include "support/error.h"

namespace tilesmith {

uint64_t Choices::bits() {
  if (tape_) return state_ < tape_->size() ? (*tape_)[state_++] : 0;
  state_ += 0x9e3779b97f4a7c15U;
  return mix(0, state_);
}

uint64_t Choices::below(uint64_t count) {
  invariant(count > 0, "a choice among nothing");
  return bits() % count;
}

int64_t Choices::between(int64_t low, int64_t high) {
  invariant(low <= high, "a choice from an empty range");
  const uint64_t count = static_cast<uint64_t>(high) - static_cast<uint64_t>(low) + 1;
  return static_cast<int64_t>(static_cast<uint64_t>(low) + (count == 0 ? bits() : below(count)));
}

size_t Choices::weighted(std::span<const unsigned> weights) {
  uint64_t ticket = below(std::accumulate(weights.begin(), weights.end(), uint64_t{0}));
  size_t index = 0;
  while (ticket >= weights[index]) ticket -= weights[index++];
  return index;
}

}  // namespace tilesmith
