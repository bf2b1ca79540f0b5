// Arithmetic modulo a random prime just below 2^64. Every identity of `+ - * /` that holds over the
// reals holds here, and any other fails but for a chance of its degree in 2^64.
#pragma once

#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle {

/// Any word is taken for an element, and each result is below the prime.
class PrimeField {
 public:
  explicit PrimeField(uint64_t seed);

  /// Exactly. `value` is finite.
  Word element(double value) const;
  Word minus_one() const { return ~shortfall_; }

  /// `a * b + c` in each lane. `out` may be any of those.
  void multiply_add(const Word* a, const Word* b, const Word* c, Word* out, int lanes) const;
  /// That of 0 is 0.
  void invert(const Word* a, Word* out, int lanes) const;

 private:
  Word times(Word a, Word b) const;

  Word shortfall_;            ///< Of the prime from 2^64.
  std::vector<Word> powers_;  ///< Of two, for each exponent that a double's last bit may have.
};

}  // namespace tilesmith::oracle
