// What is known at one place in a program, and the answers already worked out there.
#pragma once

#include <deque>
#include <vector>

#include "arith/analyzer.h"
#include "arith/expr_map.h"
#include "arith/simplify/sum.h"

namespace tilesmith::arith {

/// What bottom-up analysis finds out about a node, wherever it is evaluated without fault.
struct Summary {
  Range range = {};  ///< For integers and bools.
  Congruence congruence = {};
  bool is_safe = true;   ///< This operation neither overflows nor divides an index by zero.
  bool is_total = true;  ///< Nor does any below it.
};

struct Context;

/// A bound on a sum of several terms.
struct LinearFact {
  Sum sum;
  Range range;
  uint64_t names = 0;
  Context* before = nullptr;  ///< Where it was not yet known.
};

/// What one variable's range or one condition adds.
struct Facts {
  uint64_t names = 0;  ///< The name bits of what they are about.
  bool contradictory = false;
  std::vector<std::pair<Expr, Range>> ranges;
  std::vector<std::pair<Expr, Congruence>> congruences;
  std::vector<LinearFact> sums;
};

/// A tree of contexts, each of which adds facts to its parent.
struct Contexts {
  ArithOptions options;
  std::deque<Context> all;
  int rewrites_in_progress = 0;
};

/// Conditions that read memory hold within one expression, and may not after the next store.
enum class Memory : uint8_t { MayChange, Fixed };

struct Context {
  Contexts* tree = nullptr;
  Context* parent = nullptr;
  Facts facts;
  bool unreachable = false;
  std::vector<const LinearFact*> linear_facts;  ///< Its own, and its ancestors'.
  int branch_depth = 0;
  Context* outermost_branch = nullptr;
  int branches_inside = 0;  ///< Counted in an outermost branch only.

  ExprMap<Summary> summaries;
  ExprMap<Range> sum_ranges;
  ExprMap<Expr> simplified;
  /// Children, by what they add, so that asking twice finds the answers of the first time.
  std::vector<Context*> with_variable;
  ExprMap<Context*> with_condition;
  ExprMap<Context*> in_branch;

  /// The outermost context that knows as much about `e`. Answers are computed and kept there.
  Context& home_of(Expr e) {
    Context* home = this;
    while (home->parent != nullptr && (home->facts.names & e.name_bits()) == 0) home = home->parent;
    return *home;
  }

  Context& with(Expr var, Range range);
  Context& with(std::span<const Axis> axes);
  Context& assuming(Expr condition, Memory memory);
  /// Where `condition` has this value, within one expression. Deep in branches, or after many
  /// inside one, it stops learning: a graph of selects has exponentially many paths.
  Context& branch(Expr condition, bool value);
  /// Where an operand of `e` is evaluated.
  Context& around_operand(Expr e, size_t operand) {
    return e.op() == Op::Select && operand > 0 ? branch(e[0], operand == 1) : *this;
  }
};

}  // namespace tilesmith::arith
