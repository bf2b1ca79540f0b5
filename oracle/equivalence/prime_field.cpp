#include "oracle/equivalence/prime_field.h"

#include <boost/multiprecision/miller_rabin.hpp>
#include <cmath>

#include "oracle/equivalence/hashes.h"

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

}  // namespace

PrimeField::PrimeField(uint64_t seed)
    : prime_(draw_prime(seed)), inverse_(Hashes::reciprocal(prime_)) {
  const Word one = -prime_;
  Word scale = times(one * one, power(reciprocal(plus(one, one)), -least_scale));
  for (int exponent = least_scale; exponent < std::numeric_limits<double>::max_exponent; ++exponent)
    scales_.push_back(std::exchange(scale, plus(scale, scale)));
}

Word PrimeField::element(double value) const {
  int exponent = 0;
  const auto significand = static_cast<Word>(std::frexp(std::abs(value), &exponent) * 0x1p53);
  const Word size = times(significand, scales_[exponent - significand_bits - least_scale]);
  return value < 0 ? minus(0, size) : size;
}

Word PrimeField::power(Word base, Word exponent) const {
  Word result = -prime_;
  for (; exponent != 0; exponent >>= 1U, base = times(base, base)) {
    if (exponent % 2 != 0) result = times(result, base);
  }
  return result;
}

}  // namespace tilesmith::oracle
