// Fingerprints: 64-bit words that stand for values, whatever the inputs are.
//
// The problem. Two programs agree on all inputs if each output element is the same formula of the
// same input elements. Those formulas are far too large to build. So each input element gets a
// keyed hash, and each operation a keyed hash of its operands. Addresses, guards and loops stay as
// they are, and one run then gives the hash of every element's formula.
//
// An example. A reduction may take its terms in any order, but must take each once. So the
// fingerprint of `sum(k<3; X[k])` is the sum of three words, modulo 2^64. That of `X[0] + X[1] +
// X[2]` is a hash of a hash, because that must round as it is written.
//
// Why it is sound. Hashes of different formulas are taken to be independent random words. The few
// laws that fingerprints obey hold for the values too: the order of a reduction, the order of two
// operands that commute, `x * 1`, `-(-x)`, and those of integers.h. Any other rewriting, though it
// be right, gives another word. That is why unequal fingerprints prove nothing.
#pragma once

#include <optional>
#include <set>

#include "ir/workload.h"
#include "oracle/equivalence/hashes.h"
#include "oracle/equivalence/prime_field.h"

namespace tilesmith::oracle {

class Fingerprints final : public Algebra {
 public:
  explicit Fingerprints(uint64_t seed);
  /// Floats are real numbers, on which `+ - * /` are exact. So is a cast to a type that holds all
  /// of `given`, the float types of the program's inputs and outputs.
  static Fingerprints over_reals(uint64_t seed, const std::set<Type>& given);

  Word word_of(Type floating, double value) const override;
  void apply(const LaneOperation& operation, LaneOperands operands,
             LaneValue& result) const override;

  /// Those of a const's values if it lists them, and otherwise words that follow from its name.
  Array words_for(const Tensor& given) const;

 private:
  /// 16-bit floats are computed as f32, and then rounded.
  static Type computed_as(Type type) { return is_half(type) ? Type::F32 : type; }
  static size_t width_of(Type floating) { return floating == Type::F64 ? 1 : 0; }

  Word negated(Word x) const {
    return hashes_.unscrambled(negation_.neutral - hashes_.scrambled(x, negation_.key),
                               negation_.inverse);
  }
  const Hashes::Group& group_of(Op op, Type type) const;

  void reduce(const LaneOperation& operation, LaneOperands operands, LaneValue& result) const;
  void search(const LaneOperation& operation, LaneOperands operands, LaneValue& result) const;
  void convert(const LaneOperation& operation, LaneOperands operands, LaneValue& result) const;
  void on_floats(const LaneOperation& operation, LaneOperands operands, LaneValue& result) const;
  /// False for an operation that the field lacks.
  bool in_field(const LaneOperation& operation, LaneOperands operands, LaneValue& result) const;

  Hashes hashes_;
  Hashes::Group negation_;
  std::optional<PrimeField> field_;
  std::set<Type> exact_types_;
  std::array<Word, 2> ones_;  ///< By width.
  std::array<Word, 2> minus_zeros_;
  std::vector<Hashes::Group> groups_;  ///< By reducer and type.
};

}  // namespace tilesmith::oracle
