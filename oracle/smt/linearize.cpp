#include "oracle/smt/linearize.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "oracle/smt/polynomial.h"

namespace tilesmith::smt {
namespace {

constexpr size_t max_cases = 256;
constexpr size_t max_lemmas = 2000;

/// The value of a term where `condition` holds. The conditions of a term's cases cover everything.
struct Case {
  z3::expr condition;
  Polynomial value;
};
using Cases = std::vector<Case>;

Z3_decl_kind kind_of(const z3::expr& e) {
  return e.decl().decl_kind();
}

bool compares_integers(const z3::expr& e) {
  return e.is_bool() && e.num_args() == 2 && e.arg(0).is_int();
}

bool has_choice(const z3::expr& term) {
  if (kind_of(term) == Z3_OP_ITE) return true;
  for (unsigned i = 0; i < term.num_args(); ++i) {
    if (has_choice(term.arg(i))) return true;
  }
  return false;
}

__int128 numeral(const z3::expr& e) {
  const std::string digits = Z3_get_numeral_string(e.ctx(), e);
  if (digits.size() > 36) throw TooLarge();
  __int128 value = 0;
  for (const char digit : digits) value = digit == '-' ? 0 : (value * 10) + (digit - '0');
  return digits.starts_with('-') ? -value : value;
}

class Linearizer {
 public:
  Linearizer(z3::context& context, Linearization how)
      : context_(context),
        how_(how),
        sort_(how.over_reals ? context.real_sort() : context.int_sort()),
        result_(context) {}

  z3::expr_vector run(const z3::expr_vector& formulas) && {
    for (const z3::expr& formula : formulas) solve_equations(formula);
    for (const z3::expr& formula : formulas) result_.push_back(translate(formula));
    return result_;
  }

 private:
  void solve_equations(const z3::expr& formula) {
    if (kind_of(formula) == Z3_OP_AND) {
      for (unsigned i = 0; i < formula.num_args(); ++i) solve_equations(formula.arg(i));
    } else if (kind_of(formula) == Z3_OP_EQ && compares_integers(formula) && !has_choice(formula)) {
      solve(expand(formula.arg(0)).front().value, difference(formula).front().value);
    }
  }

  /// Variables are numbered as they are met, so a dividend's come before its remainder.
  void solve(const Polynomial& left, const Polynomial& zero) {
    if (left.size() == 1 && solve_for(left.begin()->first, zero)) return;
    std::vector<Monomial> unknowns;
    for (const auto& [monomial, coefficient] : zero) unknowns.push_back(monomial);
    if (how_.eliminates_remainders) std::ranges::reverse(unknowns);
    for (const Monomial& unknown : unknowns) {
      if (solve_for(unknown, zero)) return;
    }
  }

  bool solve_for(const Monomial& unknown, const Polynomial& zero) {
    if (unknown.size() != 1) return false;
    const Polynomial sign = cofactor(zero, unknown[0]);
    if (sign != constant(1) && sign != constant(-1)) return false;
    const Polynomial value = add(variable(unknown[0]), multiply(zero, sign), -1);
    for (auto& [id, known] : variables_) known = substitute(known, unknown[0], value);
    return true;
  }

  Cases combine(const Cases& a, const Cases& b, Z3_decl_kind operation) {
    if (a.size() * b.size() > max_cases) throw TooLarge();
    Cases result;
    for (const Case& x : a) {
      for (const Case& y : b) {
        result.push_back({x.condition && y.condition,
                          operation == Z3_OP_MUL
                              ? multiply(x.value, y.value)
                              : add(x.value, y.value, operation == Z3_OP_ADD ? 1 : -1)});
      }
    }
    return result;
  }

  Cases difference(const z3::expr& comparison) {
    const Cases left = expand(comparison.arg(0));
    return combine(left, expand(comparison.arg(1)), Z3_OP_SUB);
  }

  Cases expand(const z3::expr& term) {
    const z3::expr always = context_.bool_val(true);
    const Z3_decl_kind kind = kind_of(term);
    if (term.is_numeral()) return {{always, constant(numeral(term))}};
    if (kind == Z3_OP_UMINUS) return combine({{always, {}}}, expand(term.arg(0)), Z3_OP_SUB);
    if (kind == Z3_OP_ADD || kind == Z3_OP_SUB || kind == Z3_OP_MUL) {
      Cases result = expand(term.arg(0));
      for (unsigned i = 1; i < term.num_args(); ++i)
        result = combine(result, expand(term.arg(i)), kind);
      return result;
    }
    if (kind == Z3_OP_ITE) {
      const z3::expr choice = translate(term.arg(0));
      Cases result = combine({{choice, {}}}, expand(term.arg(1)), Z3_OP_ADD);
      std::ranges::move(combine({{!choice, {}}}, expand(term.arg(2)), Z3_OP_ADD),
                        std::back_inserter(result));
      return result;
    }
    const auto number = static_cast<uint32_t>(variables_.size());
    return {{always, variables_.try_emplace(term.id(), variable(number)).first->second}};
  }

  z3::expr translate(const z3::expr& formula) {
    if (const auto known = translated_.find(formula.id()); known != translated_.end())
      return known->second;
    z3::expr_vector parts(context_);
    if (compares_integers(formula)) {
      for (const auto& [condition, value] : difference(formula)) {
        parts.push_back(condition && compare(kind_of(formula), value));
        add_lemmas(value);
      }
    } else {
      for (unsigned i = 0; i < formula.num_args(); ++i) parts.push_back(translate(formula.arg(i)));
    }
    const z3::expr result = compares_integers(formula) ? z3::mk_or(parts) : formula.decl()(parts);
    translated_.emplace(formula.id(), result);
    return result;
  }

  void add_lemmas(const Polynomial& p) {
    std::set<uint32_t> factors;
    for (const auto& [monomial, coefficient] : p) {
      if (monomial.size() > 1) factors.insert(monomial.begin(), monomial.end());
    }
    for (const uint32_t factor : factors) {
      Polynomial rest = cofactor(p, factor);
      // The lemma about a negated cofactor is the same one.
      if (rest.rbegin()->second < 0) rest = add({}, rest, -1);
      if (!lemmas_.emplace(factor, rest).second) continue;
      if (lemmas_.size() > max_lemmas) throw TooLarge();
      const Polynomial a = variable(factor);
      result_.push_back(product_lemma(linear(a), linear(rest), linear(multiply(a, rest))));
      for (const int limit : {-1, 0}) {
        keep_gap(linear(a), limit);
        keep_gap(linear(rest), limit);
      }
      add_lemmas(rest);
    }
  }

  /// `p op 0`, written with `<=` alone.
  z3::expr compare(Z3_decl_kind op, const Polynomial& p) {
    switch (op) {
      case Z3_OP_LT: return at_most(p, -1);
      case Z3_OP_LE: return at_most(p, 0);
      case Z3_OP_GT: return !at_most(p, 0);
      case Z3_OP_GE: return !at_most(p, -1);
      case Z3_OP_EQ: return at_most(p, 0) && !at_most(p, -1);
      default: return !compare(Z3_OP_EQ, p);
    }
  }

  z3::expr at_most(const Polynomial& p, int limit) {
    const z3::expr sum = linear(p);
    keep_gap(sum, limit);
    return sum <= limit;
  }

  /// Over the reals, this is all that is kept of being an integer.
  void keep_gap(const z3::expr& sum, int limit) {
    if (how_.over_reals) result_.push_back(sum <= limit || sum >= limit + 1);
  }

  z3::expr linear(const Polynomial& p) {
    z3::expr sum = context_.num_val(0, sort_);
    for (const auto& [monomial, coefficient] : p) {
      const z3::expr factor = z3::to_expr(
          context_, Z3_mk_numeral(context_, fmt::to_string(coefficient).c_str(), sort_));
      const std::string name = fmt::format("m!{}", fmt::join(monomial, "!"));
      sum = sum + (monomial.empty() ? factor : factor * context_.constant(name.c_str(), sort_));
    }
    return sum;
  }

  z3::context& context_;
  Linearization how_;
  z3::sort sort_;
  z3::expr_vector result_;
  std::map<unsigned, Polynomial> variables_;  ///< By the id of the term, with solutions worked in.
  std::map<unsigned, z3::expr> translated_;
  std::set<std::pair<uint32_t, Polynomial>> lemmas_;
};

}  // namespace

z3::expr product_lemma(const z3::expr& a, const z3::expr& d, const z3::expr& product) {
  return z3::implies((a >= 0 && a <= 0) || (d >= 0 && d <= 0), product >= 0 && product <= 0) &&
         z3::implies(a >= 1 && d >= 1, product >= a) &&
         z3::implies(a >= 1 && d <= -1, product <= -a) &&
         z3::implies(a <= -1 && d >= 1, product <= a) &&
         z3::implies(a <= -1 && d <= -1, product >= -a);
}

std::optional<z3::expr_vector> linearize(const z3::expr_vector& formulas, Linearization how) {
  try {
    return Linearizer(formulas.ctx(), how).run(formulas);
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

}  // namespace tilesmith::smt
