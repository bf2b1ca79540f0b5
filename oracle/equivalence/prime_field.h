// Arithmetic modulo a random prime just below 2^64. Every identity of `+ - * /` that holds over the
// reals holds here, and any other fails but for a chance of its degree in 2^64.
#pragma once

#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle {

/// Elements are in Montgomery's form. Any word is taken as one.
class PrimeField {
 public:
  explicit PrimeField(uint64_t seed);

  /// Exactly. `value` is finite.
  Word element(double value) const;

  Word minus(Word a, Word b) const {
    const Word x = reduced(a);
    const Word y = reduced(b);
    return x - y + (x < y ? prime_ : 0);
  }
  Word plus(Word a, Word b) const { return minus(a, prime_ - reduced(b)); }
  Word times(Word a, Word b) const {
    const unsigned __int128 product = static_cast<unsigned __int128>(reduced(a)) * b;
    const auto high = static_cast<Word>(product >> 64U);
    const auto excess = static_cast<Word>(
        (static_cast<unsigned __int128>(static_cast<Word>(product) * inverse_) * prime_) >> 64U);
    return high - excess + (high < excess ? prime_ : 0);
  }
  Word reciprocal(Word a) const { return power(a, prime_ - 2); }

 private:
  Word reduced(Word a) const { return a >= prime_ ? a - prime_ : a; }
  Word power(Word base, Word exponent) const;

  Word prime_;
  Word inverse_;  ///< Of the prime, modulo 2^64.
  /// What turns an integer into the element that is 2^e times it, from the least e of a double on.
  std::vector<Word> scales_;
};

}  // namespace tilesmith::oracle
