// Plain interval arithmetic, to spare Z3 the cases that cannot arise: a wrap that never happens, a
// dividend that is never negative. It shares nothing with the bounds that it helps to check.
#pragma once

#include <optional>
#include <unordered_map>

#include "arith/variables.h"

namespace tilesmith::smt {

class Spans {
 public:
  explicit Spans(std::span<const Variable> variables);

  /// Of the exact result of `e`, before any wrapping. Nothing if it may leave 64 bits, or is no
  /// integer, or if this simple analysis cannot tell.
  std::optional<Interval> exact(Expr e);
  /// Whether the exact result is a value of its type.
  bool fits(Expr e);
  /// Of the value of `e`.
  std::optional<Interval> of(Expr e);

 private:
  std::optional<Interval> compute(Expr e);

  std::unordered_map<Expr, std::optional<Interval>> known_;
};

}  // namespace tilesmith::smt
