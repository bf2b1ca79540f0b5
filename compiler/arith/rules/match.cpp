#include "arith/rules/match.h"

#include "arith/bounds/bounds.h"
#include "arith/simplify/fold.h"
#include "arith/simplify/safety.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

/// Each choice of a term rebuilds the others, so long sums are left to the canonical forms.
constexpr size_t max_terms_to_match = 8;

bool is_sum(Expr e) {
  return e.type() == Type::Index && (e.op() == Op::Add || e.op() == Op::Sub);
}

bool commutes(Expr e) {
  constexpr std::array ops = {Op::Add, Op::Mul, Op::Min, Op::Max, Op::Eq, Op::Ne, Op::And, Op::Or};
  return std::ranges::count(ops, e.op()) > 0 && !is_float(e[0].type());
}

/// Whether a pattern can stand for several terms of a sum.
bool takes_many_terms(Expr pattern) {
  return is_sum(pattern) || (pattern.op() == Op::Var && !is_constant_wildcard(pattern));
}

/// A test of the top node only, to save building subjects that cannot match.
bool may_match(Expr pattern, Expr subject) {
  if (pattern.type() != subject.type()) return false;
  if (pattern.op() == Op::Var) return !is_constant_wildcard(pattern) || subject.is_const();
  return pattern.op() == subject.op() || (is_sum(pattern) && is_sum(subject));
}

/// The sum `a + b - c`, read along its left edge. Empty if it is too long.
std::vector<Term> summands(Expr e) {
  std::vector<Term> terms;
  for (; is_sum(e); e = e[0]) {
    if (terms.size() + 1 == max_terms_to_match) return {};
    terms.push_back({e[1], e.op() == Op::Add ? 1 : -1});
  }
  terms.push_back({e, 1});
  std::ranges::reverse(terms);
  return terms;
}

Expr negated(Expr e) {
  if (const Expr constant = fold(Op::Neg, Type::Index, {&e, 1})) return constant;
  return e.op() == Op::Mul && e[1].is_const() ? e[0] * negated(e[1]) : -e;
}

Expr all_but(std::span<const Term> terms, const Term& left_out) {
  Expr rest;
  for (const Term& term : terms) {
    if (&term == &left_out) continue;
    if (rest) {
      rest = binary(term.coefficient > 0 ? Op::Add : Op::Sub, rest, term.atom);
    } else {
      rest = term.coefficient > 0 ? term.atom : negated(term.atom);
    }
  }
  return rest;
}

/// A backtracking search. The guard is its last goal, so a failed guard tries the next match.
class Matcher {
 public:
  Matcher(Context& context, Phase phase, Expr subject)
      : context_(context), regroups_sums_(phase == Phase::Simplify), subject_(subject) {}

  Expr apply(const Claim& claim) {
    claim_ = &claim;
    const Goal goal{claim.left, subject_, nullptr};
    return solve(&goal);
  }

 private:
  struct Goal {
    Expr pattern;
    Expr subject;
    const Goal* next;
  };

  Expr solve(const Goal* goal) {
    if (goal == nullptr) return conclude();
    const auto [pattern, subject, next] = *goal;
    if (!may_match(pattern, subject)) return {};
    if (pattern.op() == Op::Var) return bind(pattern, subject, next);
    if (pattern.is_const())
      return pattern.int_value() == subject.int_value() ? solve(next) : Expr();
    if (regroups_sums_ && is_sum(pattern)) return solve_sum(pattern, subject, next);
    if (pattern.op() != subject.op()) return {};
    if (const Expr result = solve_all(pattern.operands(), subject.operands(), next)) return result;
    return commutes(pattern) ? solve_all(pattern.operands(), {{subject[1], subject[0]}}, next)
                             : Expr();
  }

  Expr solve_all(std::span<const Expr> patterns, std::span<const Expr> subjects, const Goal* next) {
    if (!std::ranges::equal(patterns, subjects, may_match)) return {};
    std::array<Goal, 3> goals;
    for (size_t i = patterns.size(); i-- > 0;) {
      goals.at(i) = {patterns[i], subjects[i], next};
      next = &goals[i];
    }
    return solve(next);
  }

  Expr solve_sum(Expr pattern, Expr subject, const Goal* next) {
    const std::vector<Term> terms = summands(subject);
    const bool subtracts = pattern.op() == Op::Sub;
    for (const size_t side : {1, 0}) {
      const Expr one = pattern[side];
      const Expr others = pattern[1 - side];
      if (subtracts ? side == 0 : takes_many_terms(one) && !takes_many_terms(others)) continue;
      if (terms.size() > 2 && !takes_many_terms(others)) continue;
      for (const Term& term : terms) {
        if (subtracts && term.coefficient > 0) continue;
        const bool flips = !subtracts && term.coefficient < 0;
        if (!may_match(one, term.atom) && !(flips && one.op() == Op::Neg)) continue;
        const std::array subjects = {flips ? negated(term.atom) : term.atom, all_but(terms, term)};
        if (const Expr result = solve_all({{one, others}}, subjects, next)) return result;
      }
    }
    return {};
  }

  Expr bound_to(Expr wildcard) const {
    const auto found = std::ranges::find(bindings_, wildcard, &std::pair<Expr, Expr>::first);
    return found == bindings_.end() ? Expr() : found->second;
  }

  Expr bind(Expr wildcard, Expr subject, const Goal* next) {
    if (const Expr earlier = bound_to(wildcard)) return earlier == subject ? solve(next) : Expr();
    bindings_.emplace_back(wildcard, subject);
    const Expr result = solve(next);
    bindings_.pop_back();
    return result;
  }

  Expr instantiate(Expr pattern) const {
    Arena& arena = subject_.arena();
    if (pattern.op() == Op::Var) return bound_to(pattern);
    if (pattern.is_const()) {
      return is_float(pattern.type()) ? arena.floating(pattern.type(), pattern.float_value())
                                      : arena.integer(pattern.type(), pattern.int_value());
    }
    std::array<Expr, 3> storage;
    const auto operands = std::span(storage).first(pattern.operands().size());
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = instantiate(pattern[i]);
    if (const Expr constant = fold(pattern.op(), pattern.type(), operands)) return constant;
    return pattern.op() == Op::Cast ? cast(pattern.type(), operands[0])
                                    : make(pattern.op(), operands);
  }

  bool is_safe(Expr e) { return can_evaluate(context_, e, {&subject_, 1}); }

  /// A part of the guard that might overflow or divide by zero is not proved.
  bool proves(Expr guard) {
    if (guard.op() == Op::And) return proves(guard[0]) && proves(guard[1]);
    // Most guards fail, so an ordering is tested before it costs a node.
    if (guard.op() >= Op::Lt && guard.op() <= Op::Ge) {
      const std::array sides = {instantiate(guard[0]), instantiate(guard[1])};
      return truth_of(context_, guard.op(), sides[0], sides[1]).is(1) &&
             std::ranges::all_of(sides, [&](Expr side) { return is_safe(side); });
    }
    const Expr condition = instantiate(guard);
    return range_of(context_, condition).is(1) && is_safe(condition);
  }

  Expr conclude() {
    if (!proves(claim_->guard)) return {};
    const Expr result = instantiate(claim_->right);
    return result != subject_ && can_stand_in(context_, result, {&subject_, 1}) ? result : Expr();
  }

  Context& context_;
  bool regroups_sums_;
  Expr subject_;
  const Claim* claim_ = nullptr;
  std::vector<std::pair<Expr, Expr>> bindings_;
};

}  // namespace

Expr apply_rules(Context& context, Phase phase, Expr e) {
  const ArithOptions& options = context.tree->options;
  const RuleSet& rules = options.rules ? *options.rules : RuleSet::shipped();
  Matcher matcher(context, phase, e);
  const auto fire = [&](Op head) {
    for (const auto [rule, claim] : rules.candidates(phase, head, e.type())) {
      const Expr result = matcher.apply(*claim);
      if (!result) continue;
      if (options.on_rewrite) options.on_rewrite(rule->name, e, result);
      return result;
    }
    return Expr();
  };
  if (!is_sum(e)) return fire(e.op());
  const Expr result = fire(Op::Add);
  return result ? result : fire(Op::Sub);
}

}  // namespace tilesmith::arith
