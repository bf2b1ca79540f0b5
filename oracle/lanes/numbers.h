#pragma once

#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle {

/// A word is a value: an integer as it is carried, or the bits of a double.
class Numbers final : public Algebra {
 public:
  Word word_of(Type /*floating*/, double value) const override {
    return std::bit_cast<Word>(value);
  }
  void apply(const LaneOperation& operation, LaneOperands operands,
             LaneValue& result) const override;

  /// The inverse of `words_of`.
  static Array values_of(const Array& words, Type type, const Shape& shape);
};

}  // namespace tilesmith::oracle
