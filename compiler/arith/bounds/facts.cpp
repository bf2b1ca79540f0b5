#include "arith/bounds/facts.h"

#include "arith/bounds/bounds.h"
#include "arith/bounds/congruence.h"
#include "arith/modes.h"
#include "arith/simplify/comparison.h"

namespace tilesmith::arith {
namespace {

constexpr size_t max_terms_in_fact = 16;

/// The part of `difference` at which `difference op 0` can hold.
Range satisfying(Op op, Range difference) {
  switch (op) {
    case Op::Lt: return difference & Range{.max = -1};
    case Op::Le: return difference & Range{.max = 0};
    case Op::Gt: return difference & Range{.min = 1};
    case Op::Ge: return difference & Range{.min = 0};
    case Op::Eq: return difference & Range::point(0);
    default:
      return {difference.min == 0 ? 1 : difference.min, difference.max == 0 ? -1 : difference.max};
  }
}

class Learner {
 public:
  Learner(Context& context, Expr condition) : context_(context) {
    facts_.names = condition.name_bits();
    const bool value = condition.op() != Op::Not;
    if (!value) condition = condition[0];
    limit(condition, Range::point(value ? 1 : 0));
    if (is_comparison(condition.op()) && !is_float(condition[0].type())) {
      compare(value ? condition.op() : opposite(condition.op()), condition[0], condition[1]);
    }
  }

  Facts facts() && { return std::move(facts_); }

 private:
  void compare(Op op, Expr a, Expr b) {
    // No range can say that two values differ.
    if (op == Op::Ne) {
      limit(make(Op::Ne, {a, b}), Range::point(1));
      limit(make(Op::Eq, {a, b}), Range::point(0));
    }
    const Range possible = difference_of(context_, a, b);
    const Range difference = satisfying(op, possible);
    facts_.contradictory = facts_.contradictory || difference.is_empty();
    if (facts_.contradictory || (op == Op::Ne && difference == possible)) return;
    limit(a, difference + range_of(context_, b));
    limit(b, range_of(context_, a) - difference);
    if (a.type() == Type::Index) limit_terms(Sum(a).add(Sum(b), -1), difference);
  }

  void limit(Expr e, Range range) {
    const Range known = range_of(context_, e);
    range = range & known;
    facts_.contradictory = facts_.contradictory || range.is_empty();
    if (facts_.contradictory || range == known) return;
    facts_.ranges.emplace_back(e, range);
    if (e.type() != Type::Index || !divides_by_constant(e)) return;

    const int64_t divisor = e[1].int_value();
    if (is_remainder(e.op()) && range.is_point()) {
      fix_residue(e[0], residue_class(divisor, range.min));
    } else if (e.op() == Op::FloorDiv && e[0].op() == Op::Var) {
      limit(e[0], (range * divisor) + Range{0, divisor - 1});
    }
  }

  void limit_terms(const Sum& sum, Range range) {
    if (!sum.is_valid() || !range.is_finite() || sum.size() > max_terms_in_fact) return;
    for (const auto& [atom, coefficient] : sum.terms()) {
      limit(atom, cofactors(range - range_of(context_, sum.without(atom)), coefficient));
    }
    if (sum.size() > 1) facts_.sums.push_back({sum, range, facts_.names, &context_});
  }

  void fix_residue(Expr e, Congruence residue) {
    facts_.congruences.emplace_back(e, residue);
    if (e.op() == Op::Add && e[1].is_const()) {
      fix_residue(e[0], residue + -Congruence{0, e[1].int_value()});
    }
  }

  Context& context_;
  Facts facts_;
};

}  // namespace

Facts facts_from(Context& context, Expr condition) {
  return Learner(context, condition).facts();
}

}  // namespace tilesmith::arith
