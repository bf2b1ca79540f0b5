#include "analysis/iteration_map.h"

#include "arith/bounds/bounds.h"
#include "arith/modes.h"
#include "arith/simplify/safety.h"
#include "arith/simplify/simplify.h"
#include "ir/build.h"

namespace tilesmith {
namespace {

using arith::Context;
using arith::Range;
using arith::Sum;
using arith::Wide;

/// Equations pair a term over the loops with its value over the element and the fixed variables.
/// Each equation is taken apart into equations for smaller terms, until only loops are left.
class Solver {
 public:
  Solver(Context& running, std::span<const Axis> loops) : running_(running), loops_(loops) {}

  void learn(Expr term, Expr value) {
    if (!term || !value || term.type() != Type::Index || learnt_.find(term) != nullptr) return;
    if (!has_loops(term)) return;
    learnt_.set(term, value);
    open_.push_back({term, value});
    derived_ = {};
    progressed_ = true;
  }

  /// Returns whether every loop is known.
  bool solve() {
    while (std::exchange(progressed_, false) && !is_solved()) {
      for (const Equation& equation : std::exchange(open_, {})) {
        if (!take_apart(equation)) open_.push_back(equation);
      }
    }
    return is_solved();
  }

  /// Gives the equations that are stuck another try, in canonical form.
  void simplify_equations() {
    uses_canonical_forms_ = progressed_ = true;
    for (const auto& [term, value] : std::vector(open_)) learn(simplify(running_, term), value);
  }

  /// Null if it is not known yet.
  Expr value_of(Expr term) {
    if (const Expr* known = learnt_.find(term)) return *known;
    if (const Expr* known = derived_.find(term)) return *known;
    const Expr value = derive(term);
    derived_.set(term, value);
    return value;
  }

 private:
  struct Equation {
    Expr term;
    Expr value;
  };

  bool is_solved() {
    return std::ranges::all_of(loops_, [&](const Axis& loop) { return bool(value_of(loop.var)); });
  }

  bool has_loops(Expr e) {
    if (e.op() == Op::Var) return std::ranges::count(loops_, e, &Axis::var) > 0;
    if (const bool* known = has_loops_.find(e)) return *known;
    const bool result =
        std::ranges::any_of(e.operands(), [&](Expr part) { return has_loops(part); });
    has_loops_.set(e, result);
    return result;
  }

  Expr derive(Expr term) {
    if (term.is_const()) return term;
    if (term.type() == Type::Index) {
      const Range range = range_of(running_, term);
      if (range.is_point()) return term.arena().index(static_cast<int64_t>(range.min));
    }
    if (term.op() == Op::Size) return term;
    if (term.op() == Op::Var) return has_loops(term) ? Expr() : term;
    // A value must be one that can be evaluated anywhere.
    if (term.op() == Op::Load) return {};
    if (is_integer_division(term.op()) && (!term[1].is_const() || term[1].is(0))) return {};
    std::vector<Expr> operands;
    for (const Expr operand : term.operands()) {
      if (!operands.emplace_back(value_of(operand))) return {};
    }
    return with_operands(term, operands);
  }

  /// Returns whether the equation has nothing more to give.
  bool take_apart(const Equation& equation) {
    const auto [term, value] = equation;
    if (term.op() == Op::Var) return true;
    if (arith::is_linear(term)) {
      if (take_apart_operation(term, value)) return true;
      if (uses_canonical_forms_) take_apart_sum(term, value);
    } else if (divides_by_constant(term)) {
      return join(term, value);
    }
    return false;
  }

  /// Undoes the operation at the top, which is all that splits and their guards need.
  bool take_apart_operation(Expr term, Expr value) {
    if (term.op() == Op::Neg) {
      learn(term[0], -value);
      return true;
    }
    if (term.op() == Op::Mul) {
      const size_t scale = term[1].is_const() ? 1 : 0;
      if (!term[scale].is(0)) learn(term[1 - scale], floordiv(value, term[scale]));
      return true;
    }
    const Expr left = term[0];
    const Expr right = term[1];
    const bool adds = term.op() == Op::Add;
    // A side may be known from its range alone, and then still has its own parts to give.
    if (const Expr known = value_of(right)) {
      learn(right, known);
      learn(left, adds ? value - known : value + known);
    } else if (const Expr other = value_of(left)) {
      learn(left, other);
      learn(right, adds ? value - other : other - value);
    } else {
      return adds && (separate(left, right, value) || separate(right, left, value));
    }
    return true;
  }

  /// `high + low` gives both, if `high` moves in steps that are wider than the range of `low`.
  bool separate(Expr high, Expr low, Expr value) {
    if (!high || !low) return false;
    const Congruence steps = summarize(running_, high).congruence;
    const Range range = range_of(running_, low);
    const Wide offset = range.min + steps.remainder;
    if (range.width() >= steps.modulus || !arith::fits_64_bits(offset)) return false;
    const Expr shifted = offset == 0 ? value : value - static_cast<int64_t>(offset);
    const Expr rounded = floordiv(shifted, steps.modulus) * steps.modulus;
    learn(high, rounded + steps.remainder);
    learn(low, floormod(shifted, steps.modulus) + static_cast<int64_t>(range.min));
    return true;
  }

  /// For sums whose terms are not grouped as the splits made them.
  void take_apart_sum(Expr whole, Expr value) {
    const Sum sum(whole);
    if (!sum.is_valid()) return;
    Arena& arena = whole.arena();
    std::vector<arith::Term> unknown;
    Expr rest = value - sum.constant();
    for (const arith::Term& term : sum.by_weight()) {
      if (const Expr known = value_of(term.atom)) {
        learn(term.atom, known);
        rest = rest - (known * term.coefficient);
      } else {
        unknown.push_back(term);
      }
    }
    const auto part = [&](auto first, auto last) {
      const Expr e = to_expr(arena, Sum({first, last}, 0));
      return summarize(running_, e).is_total ? e : Expr();
    };
    if (unknown.size() == 1) learn(part(unknown.begin(), unknown.end()), rest);
    for (auto cut = unknown.begin() + (unknown.empty() ? 0 : 1); cut < unknown.end(); ++cut) {
      if (separate(part(unknown.begin(), cut), part(cut, unknown.end()), rest)) return;
    }
    for (const auto& [atom, coefficient] : unknown) {
      if (divides_by_constant(atom) && !is_remainder(atom.op())) {
        join_within(whole, value, atom, coefficient);
      }
    }
  }

  Expr value_of_digit(Expr digit) {
    const Expr value = value_of(digit);
    return value || !uses_canonical_forms_ ? value : value_of(simplify(running_, digit));
  }

  /// A quotient and its remainder give their dividend.
  bool join(Expr division, Expr value) {
    const bool is_low = is_remainder(division.op());
    const Expr partner = value_of_digit(is_low ? quotient_of(division) : remainder_of(division));
    if (!partner) return false;
    learn(division[0], ((is_low ? partner : value) * division[1]) + (is_low ? value : partner));
    return true;
  }

  /// `2 * a + (a + b) // 4` and `(a + b) % 4` give `9 * a + b`.
  void join_within(Expr whole, Expr value, Expr quotient, int64_t coefficient) {
    const Expr remainder = value_of_digit(remainder_of(quotient));
    if (!remainder) return;
    Sum joined = Sum(whole).without(quotient).scaled(quotient[1].int_value());
    const Expr term = to_expr(whole.arena(), joined.add(Sum(quotient[0]), coefficient));
    if (!term || !summarize(running_, term).is_total) return;
    learn(term, (value * quotient[1]) + (remainder * coefficient));
  }

  Context& running_;
  std::span<const Axis> loops_;
  std::vector<Equation> open_;
  arith::ExprMap<Expr> learnt_;
  arith::ExprMap<Expr> derived_;
  arith::ExprMap<bool> has_loops_;
  bool progressed_ = false;
  bool uses_canonical_forms_ = false;
};

}  // namespace

Substitution invert(const Analyzer& analyzer, const Access& access, std::span<const Expr> element) {
  const Expr zero = access.condition.arena().index(0);
  Context& running = analyzer.with(access.loops).assuming(access.condition).context();
  Solver solver(running, access.loops);
  for (size_t i = 0; i < element.size(); ++i) solver.learn(access.indices[i], element[i]);
  if (!solver.solve()) {
    for (const Expr guard : conjuncts(access.condition)) {
      if (guard.op() != Op::Eq || guard[0].type() != Type::Index) continue;
      const Expr difference = guard[0] - guard[1];
      if (summarize(running, difference).is_total) solver.learn(difference, zero);
    }
    solver.simplify_equations();
    solver.solve();
  }

  // The way back can overflow where the way there did not.
  const auto fits = [&](Expr value) {
    if (summarize(running, value).is_total) return true;
    Substitution touched;
    for (size_t i = 0; i < element.size(); ++i) touched[element[i]] = access.indices[i];
    return can_evaluate(running, substitute(value, touched), access.indices);
  };
  Substitution inverse;
  for (const Axis& loop : access.loops) {
    const Expr value = running.unreachable ? zero : solver.value_of(loop.var);
    if (value && fits(value)) inverse[loop.var] = analyzer.simplify(value);
  }
  return inverse;
}

}  // namespace tilesmith
