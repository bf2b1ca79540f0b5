// What the lane machine computes with. Loops, guards and addresses are always concrete. Each
// element of a tensor is one word, and an algebra says what that stands for: a number, or a
// fingerprint.
#pragma once

#include <span>
#include <vector>

#include "ir/array.h"
#include "ir/expr.h"

/// For a function whose loops over lanes should use the widest vectors that the CPU has.
#ifdef __x86_64__
#define TILESMITH_WIDE [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define TILESMITH_WIDE
#endif

namespace tilesmith::oracle {

using Word = uint64_t;
using EightWords = Word __attribute__((vector_size(64)));

/// One bit for each lane.
using LaneMask = uint64_t;
inline constexpr int max_lanes = 64;

/// What unwritten memory holds. As a number it is a NaN.
inline constexpr Word unwritten_word = 0xfffd'eadb'eef5'a5a5;

/// The least and the greatest value that an integer may have.
struct Bounds {
  __int128 low = 0;
  __int128 high = 0;

  bool is_point() const { return low == high; }
  bool is(int64_t value) const { return low == value && high == value; }
  bool holds(const Bounds& other) const { return low <= other.low && other.high <= high; }
};

/// An expression's value in each lane.
struct LaneValue {
  const Word* words = nullptr;  ///< `own`, unless they are to be had elsewhere.
  Word* own = nullptr;
  /// Of an integer: one for all lanes, or one for each. None if its words are its values.
  std::vector<Bounds> bounds;

  Bounds bounds_at(int lane) const {
    if (!bounds.empty()) return bounds[bounds.size() == 1 ? 0 : lane];
    return {static_cast<int64_t>(words[lane]), static_cast<int64_t>(words[lane])};
  }
};

struct LaneOperation {
  enum class Kind : uint8_t {
    Plain,
    Reduce,  ///< It takes a term into a reduction, and so may be regrouped with others like it.
    /// The new index of an `argmax` (`Max`) or an `argmin`. The operands are the index and the best
    /// term so far, and then those of one more term, or of another search.
    Search,
    MergeSearches,
    // The rest change no value. An integer passes through one wherever it is:
    Assume,  ///< used only where its comparison with the second operand holds,
    Known,   ///< made from loop variables and constants,
    Loaded,  ///< read from memory,
    Wrap,    ///< or about to be used where it matters whether it has wrapped.
  };

  Kind kind = Kind::Plain;
  Op op = Op::Cast;
  Type type = Type::F32;
  Type operand_type = type;  ///< Of the last operand.
  int lanes = 1;

  auto operator<=>(const LaneOperation&) const = default;
};

using LaneOperands = std::span<const LaneValue* const>;

class Algebra {
 public:
  virtual ~Algebra() = default;

  /// An integer's word is always its own value.
  virtual Word word_of(Type floating, double value) const = 0;
  /// Lanes that are not in use hold anything. The result of a `MulAdd` may lie where its last
  /// operand does.
  virtual void apply(const LaneOperation& operation, LaneOperands operands,
                     LaneValue& result) const = 0;

  /// A flat array of u64.
  Array words_of(const Array& values) const;
};

inline std::span<Word> words_in(const Array& words) {
  return {reinterpret_cast<Word*>(words.bytes().data()), static_cast<size_t>(words.size())};
}

/// Room for `count` words. Throws MissingDependency.
Array new_words(int64_t count);

/// Thrown for a program that the machine cannot follow.
struct CannotFollow {
  std::string what;
};

}  // namespace tilesmith::oracle
