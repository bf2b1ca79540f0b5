// Questions about index expressions, under what is known of their variables.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "arith/options.h"
#include "ir/workload.h"

namespace tilesmith {

namespace arith {
struct Context;
}

/// Both ends included.
struct Interval {
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
  bool operator==(const Interval&) const = default;
};

/// `value = modulus * k + remainder` for some k. Modulus 0 is a constant, and 1 says nothing.
struct Congruence {
  int64_t modulus = 1;
  int64_t remainder = 0;
  bool operator==(const Congruence&) const = default;
};

/// A value that is cheap to copy and to extend. Every answer is sound, and may be weak. Expressions
/// are taken to be valid: they fit 64 bits and divide by no zero wherever they are evaluated.
/// An analyzer and those made from it share caches, so they serve one arena and one thread.
class Analyzer {
 public:
  explicit Analyzer(const ArithOptions& options = {});

  /// Also knowing the range of `var`. Under an empty range every claim holds.
  [[nodiscard]] Analyzer with(Expr var, Interval range) const;
  [[nodiscard]] Analyzer with(std::span<const Axis> axes) const;
  /// Also knowing that `condition` holds. Parts of it that read memory are ignored.
  [[nodiscard]] Analyzer assuming(Expr condition) const;

  /// An equal expression, of any type. Index expressions are simplified wherever they stand, each
  /// side of a `select` under its condition. No load or division leaves its guard.
  Expr simplify(Expr e) const;
  bool can_prove(Expr condition) const;
  Interval bounds(Expr index) const;
  Congruence congruence(Expr index) const;
  /// Whether `e` needs no guard here: it reads no memory, fits 64 bits and divides by no zero.
  bool can_speculate(Expr e) const;

  const ArithOptions& options() const;
  /// For the other analyses of this folder.
  arith::Context& context() const { return *context_; }

 private:
  Analyzer(const Analyzer& relative, arith::Context& context);

  std::shared_ptr<arith::Context> context_;
};

}  // namespace tilesmith
