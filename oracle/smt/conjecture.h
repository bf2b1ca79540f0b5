// Claims about expressions, and their test at single points by the interpreters' own arithmetic.
#pragma once

#include <string>
#include <vector>

#include "arith/variables.h"

namespace tilesmith::smt {

/// Wherever every premise has the value true and `left` has a value, `right` has the same value.
/// An expression has none where it divides an index by zero, or where an index leaves 64 bits.
/// Nothing here reads memory.
struct Conjecture {
  std::vector<Expr> premises;
  Expr left;
  Expr right;
  /// Set for a rule: the matcher, and not the rule, sees to it that `right` does not overflow.
  bool ignores_overflow = false;
  /// Hints, which change how hard it is to prove and not what it says: conditions to prove first
  /// and then use, and conditions to split on.
  std::vector<Expr> lemmas = {};
  std::vector<Expr> cases = {};
  /// More premises, for those of the variables that have a range.
  std::vector<Variable> ranges = {};
};

/// By name.
std::vector<Expr> variables_of(const Conjecture& conjecture);

/// A value for each of `variables_of`: an integer as ir/type.h carries it, a float as the bits of
/// a double.
using Point = std::vector<int64_t>;

class Replay {
 public:
  explicit Replay(const Conjecture& conjecture);

  const std::vector<Expr>& variables() const { return variables_; }
  const std::vector<Interval>& ranges() const { return ranges_; }
  /// Whether the conjecture says anything about this point.
  bool applies_at(const Point& point);
  bool fails_at(const Point& point);
  /// `at x = 2, y = -3: 1 becomes 2`
  std::string describe(const Point& point);

 private:
  struct Value {
    enum class State : uint8_t { Known, Overflowed, DividedByZero };
    int64_t bits = 0;
    State state = State::Known;
  };
  struct Node {
    Expr e;
    std::vector<size_t> operands;
  };

  Value compute(const Node& node) const;

  std::vector<Expr> variables_;
  std::vector<Node> nodes_;  ///< The variables first, and operands before their users.
  std::vector<Value> values_;
  std::vector<Interval> ranges_;
  std::vector<size_t> premises_;
  size_t left_ = 0;
  size_t right_ = 0;
  bool ignores_overflow_;
};

}  // namespace tilesmith::smt
