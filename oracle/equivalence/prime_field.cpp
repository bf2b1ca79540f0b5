#include "oracle/equivalence/prime_field.h"

#include <algorithm>
#include <boost/multiprecision/miller_rabin.hpp>
#include <cmath>
#include <cstring>

#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

constexpr int significand_bits = std::numeric_limits<double>::digits;
constexpr int least_scale = std::numeric_limits<double>::min_exponent - (2 * significand_bits);

/// One of about 10^8. With a fixed one, some power of two would pass for 1.
Word draw_prime(uint64_t seed) {
  for (Choices choices(seed);;) {
    const Word candidate = ~(choices.bits() >> 32U) | 1U;
    if (boost::multiprecision::miller_rabin_test(candidate, 32)) return candidate;
  }
}

/// For one word, or for a vector of them, which has no product wider than 64 bits. Whatever passes
/// 2^64 comes back as that many times the shortfall.
template <class Words>
[[gnu::always_inline]] inline void multiply_add_at(const Word* a, const Word* b, const Word* c,
                                                   Word* out, Word shortfall) {
  constexpr Word half = 0xffff'ffff;
  Words x;
  Words y;
  Words sum;
  std::memcpy(&x, a, sizeof x);
  std::memcpy(&y, b, sizeof y);
  std::memcpy(&sum, c, sizeof sum);
  const Words wraps = (Words{} + shortfall) & half;
  const Words low = (x & half) * (y & half);
  const Words middle = ((x >> 32U) * (y & half)) + (low >> 32U);
  const Words cross = ((x & half) * (y >> 32U)) + (middle & half);
  const Words high = ((x >> 32U) * (y >> 32U)) + (middle >> 32U) + (cross >> 32U);
  const Words upper = (high >> 32U) * wraps;
  Words carried{};
  for (const Words& part : {(cross << 32U) | (low & half), (high & half) * wraps, upper << 32U,
                            (upper >> 32U) * wraps}) {
    sum += part;
    carried += sum < part ? wraps : Words{};
  }
  sum += carried;
  sum += ((sum < carried) || (sum + wraps < wraps)) ? wraps : Words{};
  std::memcpy(out, &sum, sizeof sum);
}

TILESMITH_WIDE void multiply_add_lanes(const Word* a, const Word* b, const Word* c, Word* out,
                                       int lanes, Word shortfall) {
  int lane = 0;
  for (; lane + 8 <= lanes; lane += 8)
    multiply_add_at<EightWords>(a + lane, b + lane, c + lane, out + lane, shortfall);
  for (; lane < lanes; ++lane)
    multiply_add_at<Word>(a + lane, b + lane, c + lane, out + lane, shortfall);
}

constexpr std::array<Word, max_lanes> zero_words = {};

}  // namespace

PrimeField::PrimeField(uint64_t seed) : shortfall_(-draw_prime(seed)) {
  const Word half = (minus_one() / 2) + 1;
  Word power = 1;
  for (int exponent = 0; exponent > least_scale; --exponent) power = times(power, half);
  for (int exponent = least_scale; exponent < std::numeric_limits<double>::max_exponent; ++exponent)
    powers_.push_back(std::exchange(power, times(power, 2)));
}

Word PrimeField::times(Word a, Word b) const {
  multiply_add_at<Word>(&a, &b, zero_words.data(), &a, shortfall_);
  return a;
}

Word PrimeField::element(double value) const {
  int exponent = 0;
  const auto significand = static_cast<Word>(std::frexp(std::abs(value), &exponent) * 0x1p53);
  return times(value < 0 ? -shortfall_ - significand : significand,
               powers_[exponent - significand_bits - least_scale]);
}

void PrimeField::multiply_add(const Word* a, const Word* b, const Word* c, Word* out,
                              int lanes) const {
  multiply_add_lanes(a, b, c, out, lanes, shortfall_);
}

// By Fermat's little theorem.
void PrimeField::invert(const Word* a, Word* out, int lanes) const {
  const int distinct = std::equal(a + 1, a + lanes, a) ? 1 : lanes;
  std::fill_n(out, distinct, 1);
  for (int bit = 63; bit >= 0; --bit) {
    multiply_add(out, out, zero_words.data(), out, distinct);
    if (((minus_one() - 1) >> bit) % 2 != 0) multiply_add(out, a, zero_words.data(), out, distinct);
  }
  std::fill(out + distinct, out + lanes, out[0]);
}

}  // namespace tilesmith::oracle
