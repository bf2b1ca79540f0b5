// The one source of randomness. Its draws are the same on every platform.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace tilesmith {

/// Drawn from a seed, or read from a tape that a property tester or a fuzzer supplies. A tape that
/// has run out gives zeros, so generators make choice 0 their simplest: shorter tapes are then
/// simpler cases.
class Choices {
 public:
  explicit Choices(uint64_t seed) : state_(seed) {}
  explicit Choices(std::vector<uint64_t> tape) : tape_(std::move(tape)) {}

  uint64_t bits();
  /// In [0, count). `count` is positive.
  uint64_t below(uint64_t count);
  /// In [low, high].
  int64_t between(int64_t low, int64_t high);
  /// True `times` in `out_of`. Choice 0 is false.
  bool chance(uint64_t times, uint64_t out_of) { return below(out_of) + times >= out_of; }
  /// An index, in proportion to its weight. Some weight is positive.
  size_t weighted(std::span<const unsigned> weights);

  template <class Range>
  auto pick(const Range& options) {
    return *std::next(std::begin(options), static_cast<ptrdiff_t>(below(std::size(options))));
  }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

 private:
  uint64_t state_ = 0;
  std::optional<std::vector<uint64_t>> tape_;
};

/// Scrambles `value` into `seed`. Used for structural hashes and for deriving seeds.
constexpr uint64_t mix(uint64_t seed, uint64_t value) {
  uint64_t x = (seed * 0x9e3779b97f4a7c15U) + value + 0x632be59bd9b4e019U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// Likewise for each byte in turn.
constexpr uint64_t mix_text(uint64_t seed, std::string_view text) {
  for (const unsigned char byte : text) seed = mix(seed, byte);
  return seed;
}

}  // namespace tilesmith
