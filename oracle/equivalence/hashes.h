// The keyed functions that fingerprints are made of. Each operation and type has its own.
#pragma once

#include <array>

#include "oracle/lanes/algebra.h"
#include "support/choices.h"

namespace tilesmith::oracle {

class Hashes {
 public:
  explicit Hashes(uint64_t seed);

  /// An odd word. `purpose` tells apart the uses that one operation has.
  Word key(Op op, Type type, int purpose = 0) const {
    return mix(seed_, (((static_cast<Word>(op) * 256) + static_cast<Word>(type)) * 256) + purpose) |
           1U;
  }

  /// A bijection that keeps 0.
  Word scrambled(Word x, Word key) const {
    x *= key;
    for (const Word factor : factors_) x = (x ^ (x >> 32U)) * factor;
    return x ^ (x >> 32U);
  }
  /// `inverse` is the reciprocal of the key.
  Word unscrambled(Word x, Word inverse) const {
    for (const Word factor : inverses_) x = (x ^ (x >> 32U)) * factor;
    return (x ^ (x >> 32U)) * inverse;
  }
  /// Of an odd word, modulo 2^64. Each of Newton's steps doubles the bits that are right.
  static Word reciprocal(Word odd) {
    Word inverse = odd;
    for (int step = 0; step < 5; ++step) inverse *= 2 - (odd * inverse);
    return inverse;
  }

  Word of(Word x, Word key) const { return scrambled(x + key, key); }
  Word ordered(Word a, Word b, Word key) const { return of(of(a, key) + b, key); }
  Word symmetric(Word a, Word b, Word key) const { return of(of(a, key) + of(b, key), key); }

  /// `a` where a condition holds, and `b` where it does not. Its negation is `1 - condition`. What
  /// is added to both sides is added to the result, so a guard may go around a sum or around its
  /// term.
  Word chosen(Word condition, Word a, Word b) const {
    if (static_cast<int64_t>(condition) > 0) return chosen_if(1 - condition, b, a);
    return chosen_if(condition, a, b);
  }

  /// A reduction must not depend on its order, yet must notice one term missing, which the greatest
  /// of some hashes would not. So its terms are scrambled and added, with its neutral one as 0.
  struct Group {
    Word neutral;
    Word key;
    Word inverse = reciprocal(key);
  };
  Word combined(Word a, Word b, const Group& group) const {
    return unscrambled(
               scrambled(a - group.neutral, group.key) + scrambled(b - group.neutral, group.key),
               group.inverse) +
           group.neutral;
  }

 private:
  Word chosen_if(Word condition, Word a, Word b) const {
    if (condition == 0) return b;
    if (a - b == 1 || b - a == 1) return b + ((a - b) * condition);
    return b + scrambled(a - b, of(condition, factors_[0]) | 1U);
  }

  uint64_t seed_;
  std::array<Word, 2> factors_;
  std::array<Word, 2> inverses_;  ///< Of those, the last first.
};

inline Hashes::Hashes(uint64_t seed)
    : seed_(seed),
      factors_{mix(~seed, 0) | 1U, mix(~seed, 1) | 1U},
      inverses_{reciprocal(factors_[1]), reciprocal(factors_[0])} {}

/// Sets each lane of the result to what `function` makes of the first and the last operand.
[[gnu::always_inline]] inline void each_lane(LaneOperands operands, int lanes, LaneValue& result,
                                             auto function) {
  const Word* a = operands.front()->words;
  const Word* b = operands.back()->words;
  Word* __restrict out = result.own;
  for (int lane = 0; lane < lanes; ++lane) out[lane] = function(a[lane], b[lane]);
}

}  // namespace tilesmith::oracle
